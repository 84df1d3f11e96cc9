#include "advise/refusal.h"

#include "advise/constraints.h"
#include "rules/rules.h"
#include "util/format.h"

namespace gpuvet {
namespace {

void suggest_a_driver(const Catalog& catalog, const Stack& stack, const std::vector<Constraint>& all, Advice& advice) {
  if (stack.machine.kind == MachineKind::jetson) return;
  const Version present = stack.machine.driver.release()->version;
  for (const Toolkit& toolkit : catalog.toolkits) {
    Stack other = stack;
    other.machine.driver = {.kernel = Fact{toolkit.driver.first(1)}};
    const std::optional<Choice> choice = Solver(catalog, other, all).best();
    if (!choice || choice->grade == Grade::unknown) continue;
    const bool has_compat = !any(stack.machine.gpus, [](const Gpu& gpu) { return gpu.kind != GpuKind::datacenter; }) &&
                            any(catalog.compat, [&](const Compat& row) {
                              return contains(row.branches, present[0]) && is_at_least(row.driver, toolkit.driver) &&
                                     is_newer(toolkit.driver, present);
                            });
    advice.remarks.push_back(formatted(
        "With driver {}, {} would work.{}", toolkit.driver[0], choice->str(),
        has_compat
            ? " Without root, install that anyway: `gpuvet fix` then offers NVIDIA's forward-compatibility driver."
            : ""));
    return;
  }
}

void suggest_giving_way(const std::vector<Constraint>& clash, const Catalog& catalog, const Stack& stack,
                        const std::vector<Constraint>& all, Advice& advice) {
  for (const Constraint& loosened : clash) {
    if (loosened.kind != Constraint::Kind::package && loosened.kind != Constraint::Kind::python) continue;
    std::vector<Constraint> constraints = all;
    for (Constraint& constraint : constraints) {
      if (constraint.text != loosened.text) continue;
      constraint = constraint.package.empty() ? Constraint{constraint.kind, "", constraint.framework}
                                              : *constraint_of(catalog, {"", {constraint.package}});
    }
    const std::optional<Choice> choice = Solver(catalog, stack, constraints).best();
    if (!choice || choice->grade == Grade::unknown) continue;

    advice.remarks.push_back(formatted("If {} can give way, {} would work.", loosened.text, choice->str()));
  }
}

// The catalog lists only some of the builds for other platforms, and another may do.
void leave_open(const Catalog& catalog, const Strings& demands, Advice& advice) {
  const bool is_windows = catalog.os == Os::windows;
  advice.verdict = Verdict::unknown;
  advice.headline = formatted("no {} build in the catalog suits {}",
                              is_windows ? "Windows" : name_in(cpu_names, catalog.cpu), listed(demands));
  advice.not_checked.push_back({is_windows ? "builds that the catalog lacks, and those for WSL" : "older builds",
                                "install one, then run: gpuvet check", true});
}

}  // namespace

void report_clash(const Strings& demands, Advice& advice) {
  advice.clash = demands;
  advice.verdict = Verdict::broken;
  advice.headline = demands.size() == 1 ? formatted("{} allows no build with CUDA", demands.front())
                                        : formatted("there is no way: {} do not go together", listed(demands));
}

void refuse(const Catalog& catalog, const Stack& stack, const std::vector<Constraint>& all, Advice& advice) {
  const std::vector<Constraint> clash = clash_among(catalog, stack, all);
  Strings demands;
  for (const Constraint& constraint : clash) demands.push_back(constraint.text);
  report_clash(demands, advice);
  if (catalog.cpu != Cpu::x86_64 || catalog.os == Os::windows) leave_open(catalog, demands, advice);
  Findings of_machine;
  check_driver_suits_gpus(stack, catalog, of_machine);
  advice.findings = of_machine.list;
  const Solver solver(catalog, stack, clash);
  for (const std::vector<BuildCandidate>& candidates : solver.candidates()) {
    if (candidates.empty()) continue;
    const BuildCandidate& newest = candidates.front();
    for (const Finding& finding : solver.findings_on(newest, "")) {
      if (finding.severity == Severity::error) advice.findings.push_back(finding);
    }
    if (solver.candidates().size() > 1)
      advice.remarks.push_back(formatted("{} is for CUDA {}{}.", newest.framework->name + " " + newest.version,
                                         newest.release->cuda,
                                         newest.release->cudnn ? " and cuDNN " + newest.release->cudnn->str() : ""));
  }
  for (const Constraint& constraint : clash) {
    for (const Finding& finding :
         constraint.builds.empty() ? std::vector<Finding>() : solver.findings_on(constraint.builds.front())) {
      if (finding.severity == Severity::error) advice.findings.push_back(finding);
    }
  }
  for (Finding& finding : advice.findings) finding.fixes.clear();
  if (any(clash, [](const Constraint& each) { return each.kind == Constraint::Kind::driver; }))
    suggest_a_driver(catalog, stack, all, advice);
  if (clash.back().kind == Constraint::Kind::gpu && stack.machine.gpus.size() > 1)
    advice.remarks.emplace_back(
        "No one build suits all these GPUs; ask for each with --gpu, and give it its own environment.");
  suggest_giving_way(clash, catalog, stack, all, advice);
}

}  // namespace gpuvet
