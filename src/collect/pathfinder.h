#pragma once

#include <string>

#include "collect/file_inventory.h"

namespace gpuvet {

/// The paths and names that cuda.pathfinder tries for a library, in its order: NVIDIA's wheels, the active conda
/// environment, the loader's own search, and the toolkit that CUDA_PATH or CUDA_HOME names. Among the wheels it
/// prefers the newest major, whatever the caller was built for.
Strings pathfinder_candidates(FileInventory& inventory, const Strings& package_folders, const Scenario& scenario,
                              const Strings& sonames);

/// The sonames that it knows for a component, newest first. That of the CUDA which the caller is `meant_for` comes
/// before them, so that a failure names it.
Strings pathfinder_sonames(const Catalog& catalog, const Component& component, const std::optional<Version>& meant_for);

}  // namespace gpuvet
