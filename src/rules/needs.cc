#include "rules/needs.h"

#include "model/coverage.h"
#include "rules/rules.h"
#include "util/format.h"

namespace gpuvet {
namespace {

// Asks the rules themselves, so that this list and the findings cannot disagree.
Findings judge_on_one_of_each(const RuleInput& input, const std::vector<const Architecture*>& architectures) {
  Stack imagined;
  for (const Architecture* architecture : architectures) {
    Gpu& gpu = imagined.machine.gpus.emplace_back();
    gpu.capability = architecture->capability;
    gpu.name = architecture->capability.str();
  }
  // Those GPUs are in other machines, where this one's driver does not count.
  Workload workload = input.workload();
  std::erase_if(workload.libraries, [](const Library& library) { return library.identity.component == "driver"; });
  for (const WorkloadRef& ref : workload.build.hosts) {
    const Workload* host = input.stack().workload(ref.key);
    if (host != nullptr && host->build.kind == Build::Kind::extension) imagined.workloads.push_back(*host);
  }
  const RuleInput there(imagined, workload, input.catalog());
  Findings findings;
  check_own_gpu_code(there, findings);
  check_library_support(there, findings);
  return findings;
}

Service service_on(const Findings& findings, Capability capability) {
  Service service = Service::native;
  for (const Finding& finding : findings.list) {
    if (!finding.subject.gpu || finding.subject.gpu->capability != capability || finding.is_for_extra) continue;
    if (finding.severity == Severity::error || (finding.code != Code::jit_only && finding.rule == "library-support"))
      return Service::none;
    if (finding.code == Code::jit_only) service = Service::jit;
  }
  return service;
}

// "7.0 to 9.0 (Volta to Hopper), 12.0 (Blackwell)"
std::string spans_of(const std::vector<const Architecture*>& all, const std::vector<Capability>& chosen) {
  Strings spans;
  for (std::size_t first = 0; first < all.size(); ++first) {
    if (!contains(chosen, all[first]->capability)) continue;
    std::size_t last = first;
    while (last + 1 < all.size() && contains(chosen, all[last + 1]->capability)) ++last;
    const Architecture& from = *all[first];
    const Architecture& to = *all[last];
    spans.push_back(formatted("{}{} ({}{})", from.capability, first == last ? "" : " to " + to.capability.str(),
                              from.family, from.family == to.family ? "" : " to " + to.family));
    first = last;
  }
  return join(spans, ", ");
}

Needs needs_of(const RuleInput& input) {
  Needs needs;
  if (!input.workload().uses_gpu() ||
      (input.build().kind == Build::Kind::extension && input.build().role == Role::optional))
    return needs;
  if (const std::optional<CudaNeed> cuda = input.cuda()) {
    needs.cuda = cuda->version;
    // The drivers and GPUs that follow are those of PCs and servers.
    if (input.machine().kind == MachineKind::jetson) return needs;
    if (const std::optional<Fact> lowest = input.catalog().lowest_driver(cuda->version, input.machine().kind))
      needs.driver = lowest->version;
  }
  const bool has_code = !input.workload().code.empty() || any(input.workload().libraries, [&](const Library& library) {
    return library.impact != FailureImpact::incidental &&
           !input.catalog().component(library.identity.component)->gpu_code_files.empty();
  });
  if (!has_code || (!input.stack().has_files() && input.workload().code.empty())) return needs;
  std::vector<const Architecture*> architectures;
  for (const Architecture& architecture : input.catalog().architectures) {
    if (!architecture.is_tegra && architecture.source.firm()) architectures.push_back(&architecture);
  }
  const Findings findings = judge_on_one_of_each(input, architectures);
  for (const Architecture* architecture : architectures) {
    const Service service = service_on(findings, architecture->capability);
    if (service != Service::none)
      (service == Service::native ? needs.native : needs.jit).push_back(architecture->capability);
  }
  Strings ways;
  if (!needs.native.empty()) ways.push_back(spans_of(architectures, needs.native));
  if (!needs.jit.empty())
    ways.push_back(spans_of(architectures, needs.jit) + " after the driver has compiled its PTX, which is slow");
  needs.gpus = join(ways, "; ");
  return needs;
}

}  // namespace

Report with_needs(Report report, const Catalog& catalog) {
  for (std::size_t i = 0; i < report.workloads.size(); ++i)
    report.workloads[i].needs = needs_of({report.stack, report.stack.workloads[i], catalog});
  return report;
}

}  // namespace gpuvet
