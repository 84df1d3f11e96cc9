// Whether the steps of a Dockerfile that compile have the right nvcc, and compile for the machine's GPUs.

#include "model/coverage.h"
#include "project/judge_image.h"
#include "project/published_builds.h"
#include "rules/rule_input.h"
#include "util/format.h"

namespace gpuvet {
namespace {

// "8.0;8.6+PTX" as PyTorch takes it, or "80;86-real" as CMake does. Nothing for names such as "All" and "native".
std::optional<Container> targets_in(const std::string& list) {
  static const Pattern entry(R"(^(\d+\.?\d)([af]?)(\+PTX|-real|-virtual)?$)");
  Container container;
  for (const std::string& word : words(list, "; ,")) {
    const std::optional<Strings> parts = entry.first_in(word);
    const std::optional<Capability> capability = parts ? Capability::parse(parts->at(1)) : std::nullopt;
    if (!parts || !capability) return std::nullopt;
    using Variant = GpuTarget::Variant;
    const GpuTarget target = {*capability, parts->at(2).empty()  ? Variant::plain
                                           : parts->at(2) == "a" ? Variant::exact
                                                                 : Variant::family};
    if (parts->at(3) != "-virtual") container.sass.push_back(target);
    if (mentions(word, ".") ? parts->at(3) == "+PTX" : parts->at(3) != "-real") container.ptx.push_back({target});
  }
  return container.sass.empty() && container.ptx.empty() ? std::nullopt : std::optional(container);
}

// `step` is null for a list that is only left in the image's variables.
void check_list(const std::string& name, const std::string& list, const Location& place, const Compilation* step,
                const Catalog& catalog, LockedStack& locked) {
  const std::optional<Container> targets = targets_in(list);
  const Workload nothing;
  for (const Gpu* gpu : targets ? RuleInput(locked.stack, nothing, catalog).gpus() : std::vector<const Gpu*>()) {
    const Service service = coverage_of({{*targets}}, *gpu->capability).service;
    const bool is_said = any(locked.findings.list, [&](const Finding& each) {
      return each.rule == "architecture-list" && each.place == place && each.subject.gpu == GpuRef(*gpu);
    });
    if (is_said || service == Service::native || (service == Service::jit && step == nullptr)) continue;
    const bool is_used = step != nullptr && step->needs_nvcc && (step->package == nullptr || step->package->obeys_list);
    Finding& finding = locked.findings.add(
        "architecture-list", service == Service::none && is_used ? Severity::error : Severity::warning,
        formatted("{} leaves out the {}, so {} {}", name, gpu->name, is_used ? step->what : "what is compiled by it",
                  service == Service::none ? "will have no code for it"
                                           : "runs there only after the driver has compiled its PTX, which is slow"));
    if (service == Service::jit) {
      finding.code = Code::jit_only;
    } else if (!any(targets->sass, [&](const GpuTarget& each) { return each.capability <= *gpu->capability; })) {
      finding.code = Code::gpu_too_old;
    }
    finding.certainty = is_used ? Certainty::likely : Certainty::possible;
    finding.subject.gpu = GpuRef(*gpu);
    finding.place = place;
    finding.evidence = {{"GPU", describe(*gpu)}, {"set to", list}};
    const Architecture* row = catalog.architecture(*gpu->capability);
    const bool needs_newer =
        step != nullptr && step->nvcc && row != nullptr && is_older(*step->nvcc, row->first_toolkit);
    finding.fixes.push_back({formatted(
        "add {} to {}{}", mentions(list, ".") ? gpu->capability->str() : std::to_string(gpu->capability->number), name,
        needs_newer ? formatted(", and compile with CUDA {} or later", row->first_toolkit) : "")});
  }
}

void report_absent_nvcc(const Compilation& step, LockedStack& locked) {
  Finding& finding =
      locked.findings.add("build-lacks-nvcc", Severity::error,
                          formatted("{} needs nvcc to be built, and {} has none", step.what, step.image));
  finding.place = step.place;
  const std::string devel = replaced(replaced(step.image, "-runtime", "-devel"), "-base", "-devel");
  finding.fixes.push_back({formatted("build it on {}, as a stage of its own if the image has to stay small",
                                     devel != step.image ? devel : "a devel image of nvidia/cuda")});
}

// PyTorch refuses to build an extension with the nvcc of another major.
void check_nvcc(const Compilation& step, const Catalog& catalog, LockedStack& locked) {
  if (!step.torch || !step.nvcc || !step.needs_nvcc ||
      (step.package != nullptr ? !step.package->uses_torch : step.list_name != "TORCH_CUDA_ARCH_LIST"))
    return;
  std::optional<Version> own = cuda_named_by(*step.torch);
  const Release* usual = is_from_pypi(*step.torch) ? release_row(catalog, *framework_named(catalog, "torch"),
                                                                 step.torch->version, std::nullopt)
                                                   : nullptr;
  if (!own && usual != nullptr) own = usual->cuda;
  if (!own || (*own)[0] == (*step.nvcc)[0]) return;
  const bool may_pass =
      step.torch->certainty == Certainty::possible || (step.package != nullptr && step.package->may_download);
  Finding& finding =
      locked.findings.add("build-with-other-nvcc", may_pass ? Severity::warning : Severity::error,
                          formatted("{} cannot be compiled with the nvcc of CUDA {} beside {}, which is for CUDA {}",
                                    step.what, *step.nvcc, step.torch->label(), *own));
  finding.certainty = std::min(step.torch->certainty, may_pass ? Certainty::likely : Certainty::certain);
  finding.place = step.place;
  if (step.package != nullptr && step.package->may_download)
    finding.evidence = {{"unless", "its project has a finished wheel for this PyTorch, which it then downloads"}};
  finding.fixes = {{formatted("build on a devel image of CUDA {}", *own)},
                   {formatted("install a build of PyTorch for CUDA {}", (*step.nvcc)[0])}};
}

}  // namespace

void check_compilations(const BuildStage& stage, const Catalog& catalog, LockedStack& locked) {
  const auto is_judged = [&](const Compilation& step) {
    return any(locked.stack.gpu_packages, [&](const GpuPackage& each) { return each.name == step.what; });
  };
  std::vector<Compilation> steps = stage.compilations;
  std::stable_sort(steps.begin(), steps.end(),
                   [](const Compilation& a, const Compilation& b) { return a.needs_nvcc && !b.needs_nvcc; });
  for (const Compilation& step : steps) {
    if (step.has_nvcc == false) {
      if (step.needs_nvcc) report_absent_nvcc(step, locked);
      if (step.is_suspect && !step.needs_nvcc && step.package == nullptr && !is_judged(step))
        add_once(locked.findings.not_checked,
                 {formatted("whether {} needs the nvcc that this stage lacks", step.what), "", true, {}, step.place});
      continue;
    }
    check_nvcc(step, catalog, locked);
    check_list(step.list_name, step.list, step.list_place, &step, catalog, locked);
    // A GPU package is named with the others. Beside one, a build that shows no sign of CUDA is taken to be a tool's.
    if (is_judged(step) || (!step.has_nvcc && !step.needs_nvcc)) continue;
    const bool may_matter =
        step.needs_nvcc || step.is_suspect || !step.list.empty() || locked.stack.gpu_packages.empty();
    add_once(locked.findings.not_checked, {formatted("any GPU code that {} compiles", step.what),
                                           may_matter ? "build the image, then run: gpuvet check --root IMAGE.tar" : "",
                                           may_matter,
                                           {},
                                           step.place});
  }
  const char* name = "TORCH_CUDA_ARCH_LIST";
  if (stage.variables.contains(name) && stage.set_at.contains(name))
    check_list(name, stage.variables.at(name), stage.set_at.at(name), nullptr, catalog, locked);
}

}  // namespace gpuvet
