#pragma once

#include "rules/driver_requirement.h"
#include "rules/rule_input.h"

namespace gpuvet {

/// Whether NVIDIA_DISABLE_REQUIRE is true, as the Container Toolkit reads it.
bool disables_requirements(const Variables& variables);

/// The NVIDIA_REQUIRE_CUDA of an image for `cuda` that also lets these kinds of GPU through on these older branches.
std::string requirement_of_base_image(const Version& cuda, const std::vector<int>& branches,
                                      const std::vector<GpuKind>& kinds);
/// Every GPU has to pass.
Fulfilment outcome_on_machine(const std::string& requirement, const Machine& machine, const DriverInUse& driver);

/// Adds `image-refuses-driver`. `condition` is the first alternative of the requirement, such as "cuda>=12.8", which is
/// the one that the toolkit prints.
Finding& report_refused_driver(const std::string& condition, const DriverInUse& driver, const Machine& machine,
                               const Catalog& catalog, Findings& findings);

}  // namespace gpuvet
