// What NVIDIA's Container Toolkit makes of an image's variables before it starts a container. This follows the
// toolkit's cuda_image.go and container_config.go (1.20). A host that uses CDI skips most of it, so each finding is
// only likely.
#include "rules/image_rules.h"

#include "rules/advice.h"
#include "rules/rules.h"
#include "util/data_file.h"
#include "util/format.h"

namespace gpuvet {
namespace {

constexpr const char* cdi_exception = "the host gives GPUs to containers through CDI, which skips this test";

const Document& toolkit_knowledge() {
  static const Document known = built_in_files("containers.toml").front().parse()["toolkit"];
  return known;
}

void report_invalid_variable(const std::string& name, const std::string& message, Findings& findings) {
  Finding& finding =
      findings.add("image-variable-invalid", Severity::error,
                   formatted("Docker will not start the image with GPUs: the Container Toolkit rejects its {}", name));
  finding.certainty = Certainty::likely;
  finding.subject.culprit = name;
  finding.evidence = {{"it stops", message}, {"unless", cdi_exception}};
  finding.fixes.push_back({formatted("correct {} in the image, or with docker run --env", name)});
}

// By the variable that each comes from.
Variables requirements_of_image(const Variables& variables, Findings& findings) {
  Variables requirements;
  if (disables_requirements(variables)) return {};
  for (const auto& [name, value] : variables) {
    if (name.starts_with("NVIDIA_REQUIRE_") && !name.starts_with("NVIDIA_REQUIRE_JETPACK")) requirements[name] = value;
  }
  const std::string cuda = value_of(variables, "CUDA_VERSION");
  if (cuda.empty() || !value_of(variables, "NVIDIA_REQUIRE_CUDA").empty()) return requirements;
  if (const std::optional<Version> version = Version::parse_prefix(cuda.starts_with('v') ? cuda.substr(1) : cuda)) {
    requirements["CUDA_VERSION"] = formatted("cuda>={}.{}", (*version)[0], (*version)[1]);
  } else {
    report_invalid_variable("CUDA_VERSION", "invalid CUDA version " + cuda, findings);
  }
  return requirements;
}

Strings brands_of(GpuKind kind) {
  return toolkit_knowledge()["brands"][name_in<GpuKind>(gpu_kind_names, kind)].texts();
}

// A condition on the GPU that keeps the first alternative from being met, if each has one, so that no driver would
// help. Otherwise it is empty.
std::string unmet_gpu_condition(const std::string& requirement, const Machine& machine, const DriverInUse& driver) {
  std::string first;
  for (const std::string& alternative : words(requirement, " ")) {
    const Strings conditions = words(alternative, ",");
    const std::string* unmet = find_first(conditions, [&](const std::string& each) {
      return (lowered(each).starts_with("arch") || lowered(each).starts_with("brand")) &&
             outcome_on_machine(each, machine, driver) == Fulfilment::unmet;
    });
    if (unmet == nullptr) return "";
    if (first.empty()) first = *unmet;
  }
  return first;
}

Code code_for_refused_gpu(const std::string& condition, const Machine& machine, const DriverInUse& driver) {
  if (lowered(condition).starts_with("brand")) return Code::feature_unsupported;
  const std::string capability = condition.substr(condition.find_last_of("<>=") + 1);
  const bool has_older = outcome_on_machine("arch>=" + capability, machine, driver) == Fulfilment::unmet;
  return has_older || mentions(condition, ">") ? Code::gpu_too_old : Code::gpu_too_new;
}

Finding& add_refusal(KnownRule rule, std::string summary, const std::string& condition, Findings& findings) {
  Finding& finding = findings.add(rule, Severity::error, std::move(summary));
  finding.certainty = Certainty::likely;
  finding.evidence = {{"it stops", "nvidia-container-cli: requirement error: unsatisfied condition: " + condition},
                      {"unless", cdi_exception}};
  return finding;
}

Finding& report_unmet_requirement(const std::string& requirement, const DriverInUse& driver, const Machine& machine,
                                  const Catalog& catalog, Findings& findings) {
  const std::string printed = words(requirement, " ").front();
  const std::string condition = unmet_gpu_condition(requirement, machine, driver);
  if (condition.empty()) return report_refused_driver(printed, driver, machine, catalog, findings);
  Finding& finding =
      add_refusal("image-refuses-gpu",
                  formatted("Docker will not start the image on this machine: it requires GPUs with {}", condition),
                  printed, findings);
  finding.code = code_for_refused_gpu(condition, machine, driver);
  finding.fixes.push_back(
      {"run it on such a GPU, or take an image that was built for this one; no driver changes this"});
  return finding;
}

void check_image_requirements(const Stack& stack, const Catalog& catalog, Findings& findings) {
  const Workload nothing;
  const DriverInUse driver = RuleInput(stack, nothing, catalog).driver();
  for (const auto& [name, requirement] : requirements_of_image(stack.variables, findings)) {
    const Fulfilment outcome = outcome_on_machine(requirement, stack.machine, driver);
    if (outcome == Fulfilment::undecided) {
      findings.cannot_check(formatted("whether this driver and GPU meet the image's {}", name),
                            "name the GPU and the driver's whole version, or run the image there", true);
    } else if (outcome == Fulfilment::invalid) {
      report_invalid_variable(name, "nvidia-container-cli: requirement error: invalid expression", findings);
    } else if (outcome == Fulfilment::unmet) {
      Finding& finding = report_unmet_requirement(requirement, driver, stack.machine, catalog, findings);
      finding.evidence.insert(finding.evidence.begin(), {"asked by", "the image's " + name});
      return;
    }
  }
}

void check_image_capabilities(const Stack& stack, Findings& findings) {
  const std::string value = value_of(stack.variables, "NVIDIA_DRIVER_CAPABILITIES");
  const Strings asked = words(value, ", ");
  if (asked.empty() || contains(asked, "all")) return;
  const Strings known = toolkit_knowledge()["capabilities"].texts();
  if (any(asked, [&](const std::string& each) { return !contains(known, each); })) {
    return report_invalid_variable("NVIDIA_DRIVER_CAPABILITIES",
                                   formatted("unsupported capabilities found in '{}'", value), findings);
  }
  if (contains(asked, "compute") || !any(stack.workloads, [](const Workload& each) { return each.uses_gpu(); })) return;
  Finding& finding =
      findings.add("image-omits-compute", Severity::error,
                   "the container gets no libcuda: the image's NVIDIA_DRIVER_CAPABILITIES lacks compute");
  finding.certainty = Certainty::likely;
  finding.evidence = {{"set to", value},
                      {"unless", "the host gives GPUs to containers through CDI, which passes every library in"}};
  finding.fixes.push_back({formatted("add it with ENV NVIDIA_DRIVER_CAPABILITIES=compute,{}", join(asked, ","))});
}

// Only a note, since `docker run --gpus` and Kubernetes set this variable themselves.
void note_hidden_gpus(const Stack& stack, Findings& findings) {
  if (!stack.variables.contains("NVIDIA_VISIBLE_DEVICES")) return;
  const std::string value = value_of(stack.variables, "NVIDIA_VISIBLE_DEVICES");
  const Strings devices = words(value, ", ");
  if (!devices.empty() && !contains(devices, "void") && !contains(devices, "none")) return;
  Finding& finding =
      findings.add("image-hides-gpus", Severity::note,
                   "the image's NVIDIA_VISIBLE_DEVICES names no GPU, so --runtime=nvidia alone gives it none");
  finding.evidence = {{"set to", value.empty() ? "nothing" : value}};
  finding.fixes.push_back({"start it with docker run --gpus all"});
}

}  // namespace

std::string requirement_of_base_image(const Version& cuda, const std::vector<int>& branches,
                                      const std::vector<GpuKind>& kinds) {
  std::string requirement = formatted("cuda>={}", cuda);
  for (const int branch : branches) {
    for (const GpuKind kind : kinds) {
      for (const std::string& brand : brands_of(kind))
        requirement += formatted(" brand={},driver>={},driver<{}", brand, branch, branch + 1);
    }
  }
  return requirement;
}

// gpuvet knows only a GPU's kind, so it tries each brand that NVML may give for that kind.
Fulfilment outcome_on_machine(const std::string& requirement, const Machine& machine, const DriverInUse& driver) {
  RequirementFacts facts = {driver.cuda, driver.cuda_is_lower_bound};
  if (driver.release) facts.driver = driver.release->version;
  Fulfilment worst = Fulfilment::met;
  for (const Gpu& gpu : machine.gpus.empty() ? std::vector<Gpu>(1) : machine.gpus) {
    facts.architecture = gpu.capability
                             ? std::optional(Version{gpu.capability->number / 10, gpu.capability->number % 10})
                             : std::nullopt;
    Strings brands = brands_of(gpu.kind);
    if (brands.empty()) brands = {""};
    std::vector<Fulfilment> outcomes;
    for (const std::string& brand : brands) {
      facts.brand = brand;
      add_once(outcomes, evaluate_requirement(requirement, facts));
    }
    worst = std::max(worst, outcomes.size() == 1 ? outcomes.front() : Fulfilment::undecided);
  }
  return worst;
}

bool disables_requirements(const Variables& variables) {
  return contains(Strings{"1", "t", "T", "true", "True", "TRUE"}, value_of(variables, "NVIDIA_DISABLE_REQUIRE"));
}

Finding& report_refused_driver(const std::string& condition, const DriverInUse& driver, const Machine& machine,
                               const Catalog& catalog, Findings& findings) {
  constexpr std::string_view floor = "cuda>=";
  const std::optional<Version> cuda =
      condition.starts_with(floor) ? Version::parse(condition.substr(floor.size())) : std::nullopt;
  const bool is_for_cuda = cuda && driver.cuda;
  Finding& finding =
      add_refusal("image-refuses-driver",
                  is_for_cuda ? formatted("Docker will not start an image of CUDA {} on {}, which offers CUDA {}",
                                          *cuda, driver.str(), *driver.cuda)
                              : formatted("Docker will not start an image that requires {} on this machine", condition),
                  condition, findings);
  if (!is_for_cuda) {
    finding.fixes.push_back(
        {"run it on a machine that meets this, or turn the test off with ENV NVIDIA_DISABLE_REQUIRE=1"});
    return finding;
  }
  finding.fixes.push_back({formatted("start from an image of CUDA {} or earlier", *driver.cuda)});
  if ((*cuda)[0] == (*driver.cuda)[0])
    finding.fixes.push_back(
        {"turn the test off with ENV NVIDIA_DISABLE_REQUIRE=1; within one major of CUDA, most programs run on an older "
         "driver"});
  if (const Toolkit* toolkit = catalog.toolkit(*cuda))
    append(finding.fixes, upgrade_driver(machine, catalog, toolkit->driver));
  return finding;
}

void check_image_variables(const Stack& stack, const Catalog& catalog, Findings& findings) {
  if (!stack.meets_container_toolkit) return;
  check_image_requirements(stack, catalog, findings);
  check_image_capabilities(stack, findings);
  note_hidden_gpus(stack, findings);
}

}  // namespace gpuvet
