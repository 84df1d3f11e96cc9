#pragma once

#include "rules/rule_input.h"

// Next steps that a rule can name by itself. src/fix tries those that have a Change, and looks for exact ones.
namespace gpuvet {

/// In words: a build of the workload that suits this machine's GPUs and driver.
std::vector<Fix> use_another_build(const RuleInput& input);
/// In words: NVIDIA's packages of `components` for `cuda`, or else for the workload's.
Fix install_components(const RuleInput& input, const Strings& components,
                       const std::optional<Version>& cuda = std::nullopt);
Fix install_newer(const RuleInput& input, const std::string& component);
/// In words: the drivers from `lowest` on that run all the machine's GPUs. Nothing if there are none.
std::optional<std::string> suitable_drivers(const Machine& machine, const Catalog& catalog, const Version& lowest);
/// A newer driver, unless that would drop one of the GPUs.
std::vector<Fix> upgrade_driver(const Machine& machine, const Catalog& catalog, const Version& lowest);
/// `rivals` wrote the same files, and are removed first.
Fix reinstall(const Stack& stack, const Package& package, const Strings& rivals = {});
/// An empty value unsets.
Fix set_variable(std::string summary, const std::string& name, const std::string& value);
Fix pass_gpus_into(const std::string& container);

/// How to get nvcc of that CUDA without root.
Fix use_toolkit(const Version& cuda, Os os);

}  // namespace gpuvet
