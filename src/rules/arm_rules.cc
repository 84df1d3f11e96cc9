// What is particular to machines with an Arm processor: files for the other processor, and Jetson's own CUDA.

#include "catalog/gpu_names.h"
#include "catalog/jetson.h"
#include "rules/advice.h"
#include "rules/rules.h"
#include "util/format.h"

namespace gpuvet {
namespace {

std::string why_that_processor(const Stack& stack) {
  if (stack.machine.cpu || stack.machine.gpus.empty()) return "the machine";
  return "a machine with the " + stack.machine.gpus.front().name;
}

bool is_where_jetpack_installs(const std::string& path) {
  return matches_any({"/usr/lib/aarch64-linux-gnu/*", "/lib/aarch64-linux-gnu/*", "/usr/local/cuda*"}, path) &&
         !mentions(path, "sbsa");
}

}  // namespace

bool report_other_processor(const Stack& stack, const Catalog& catalog, Findings& findings) {
  if (!stack.has_files() || stack.workloads.empty()) return false;
  const std::optional<Cpu> of_machine = processor_of(catalog, stack.machine);
  const std::optional<Cpu> runner = of_machine ? of_machine : stack.interpreter_cpu;
  if (!runner || *runner == stack.platform.cpu) return false;
  const std::string_view has = name_in(cpu_names, stack.platform.cpu);
  const std::string_view needs = name_in(cpu_names, *runner);
  const std::string who = of_machine ? why_that_processor(stack) : "its Python";
  if (stack.is_image) {
    findings.cannot_check(
        formatted("the image's variant for {}: this one is for {}, and {} is {}", needs, has, who, needs),
        formatted("check that variant, with --platform linux-{}", needs), true);
    return true;
  }
  if (contains(Strings{"dl4j", "javacpp"}, stack.workloads.front().build.id)) {
    findings.cannot_check(formatted("its jars for {}: those for {} were read", needs, has), "run gpuvet check there",
                          true);
    return true;
  }
  Finding& finding = findings.add("other-processor", Severity::error,
                                  formatted("its files are built for {} processors, and {} is {}", has, who, needs));
  for (const Workload& workload : stack.workloads) add_once(finding.evidence, {"affects", workload.build.label()});
  finding.fixes.push_back(
      {formatted("install its builds for {}; `gpuvet advise --platform linux-{}` says which of them "
                 "can use the GPU",
                 needs, needs)});
  if (!of_machine)
    finding.fixes.push_back({formatted("if it is meant for another machine, check it with --platform linux-{}", has)});
  return true;
}

// Minor-version compatibility is promised for the drivers of PCs and servers only.
void check_jetpack_runs(const RuleInput& input, const CudaNeed& need, Findings& findings) {
  const std::optional<Version> offered = input.driver().cuda;
  if (!offered || is_at_most(need.version, *offered)) return;
  const std::string jetpack = jetpack_in_words(input.machine());
  const Library* driver = input.workload().find("driver");
  const bool is_upgraded = driver != nullptr && is_compat_path(driver->path);
  if (is_upgraded || (need.version[0] == (*offered)[0] && need.version[0] >= 11)) {
    findings.cannot_check(
        formatted("whether {} runs CUDA {}",
                  is_upgraded ? driver->path : formatted("the driver of {}, which offers CUDA {},", jetpack, *offered),
                  need.version),
        "try it, with: gpuvet probe", true);
    return;
  }
  Finding& finding = findings.add(
      "driver-floor", Severity::error,
      formatted("{} needs CUDA {}, and {} offers CUDA {}", input.build().label(), need.version[0], jetpack, *offered));
  finding.evidence.push_back({"needs", need.by});
  if (!need.path.empty()) finding.files = {need.path};
  finding.fixes = use_another_build(input);
}

// NVIDIA builds cuBLAS and cuDNN twice for aarch64, and only JetPack's have code for a Jetson's GPU.
void check_libraries_suit_jetson(const RuleInput& input, Findings& findings) {
  if (input.machine().kind != MachineKind::jetson || runs_server_builds(input.machine()) != false) return;
  for (const Gpu* gpu : input.gpus()) {
    const auto is_exact = [&](const GpuTarget& target) { return target.capability == gpu->capability; };
    const Library* library = find_first(input.workload().libraries, [&](const Library& each) {
      return each.code && each.impact >= FailureImpact::feature && !is_where_jetpack_installs(each.path) &&
             !input.catalog().component(each.identity.component)->is_add_on &&
             !any(sass_targets(each.code->groups), is_exact);
    });
    if (gpu->kind != GpuKind::jetson || library == nullptr) continue;
    Finding& finding = findings.add(
        "server-library-on-jetson", severity_from(library->impact),
        formatted("{} loads a {} that is built for Arm servers, which does not run on {}", input.build().label(),
                  input.catalog().component_name(library->identity.component), jetpack_in_words(input.machine())));
    finding.certainty = Certainty::likely;
    finding.subject.gpu = GpuRef(*gpu);
    finding.evidence = {
        {"GPU", describe(*gpu)},
        {"loads", input.describe(*library)},
        {"because", formatted("it has no code for sm_{}, as JetPack's copy has", gpu->capability->number)}};
    finding.files = {library->path};
    finding.fixes = {
        {"remove NVIDIA's wheels and any toolkit for servers (sbsa), so that JetPack's own libraries load"}};
    append(finding.fixes, use_another_build(input));
  }
}

}  // namespace gpuvet
