#pragma once

#include "collect/file_inventory.h"

namespace gpuvet {

/// Where a framework is installed, and all else that the placeholders of its load rules stand for.
struct Installation {
  Build build;
  std::string site;
  Strings package_folders;
  Scenario scenario;
  std::string python_abi;
  std::string prefix;
  std::string toolkit;  ///< On Windows: the one that CUDA_PATH names, or else that of the nvcc on PATH.
};

/// A framework's load rules, filled in with this installation's names and paths.
std::vector<LoadStep> load_steps(FileInventory& inventory, const Framework& framework,
                                 const Installation& installation);

}  // namespace gpuvet
