#include "collect/pathfinder.h"

#include "catalog/placeholders.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// It knows CUDA 12 and later.
std::vector<Version> pathfinder_cudas(const Catalog& catalog) {
  constexpr int oldest = 12;
  std::vector<Version> cudas;
  for (const DriverFloor& floor : catalog.driver_floors) {
    if (floor.cuda[0] >= oldest) cudas.push_back(floor.cuda);
  }
  sort_by(cudas, [](const Version& cuda) { return -cuda[0]; });
  return cudas;
}

}  // namespace

Strings pathfinder_sonames(const Catalog& catalog, const Component& component,
                           const std::optional<Version>& meant_for) {
  Strings sonames;
  std::vector<Version> cudas = pathfinder_cudas(catalog);
  std::stable_partition(cudas.begin(), cudas.end(), [&](const Version& each) { return each == meant_for; });
  for (const Version& cuda : cudas) {
    if (const std::optional<std::string> suffix = suffix_for_cuda(component, cuda))
      add_once(sonames, component.files.front() + ".so." + *suffix);
  }
  return sonames;
}

Strings pathfinder_candidates(FileInventory& inventory, const Strings& package_folders, const Scenario& scenario,
                              const Strings& sonames) {
  Strings candidates;
  const auto add_copies_in = [&](const std::string& folder) {
    for (const std::string& soname : sonames) {
      if (inventory.files().exists(path_in(folder, soname))) add_once(candidates, path_in(folder, soname));
    }
  };
  const Component* component = sonames.empty() ? nullptr : inventory.catalog().component_of_file(sonames.front());
  if (component == nullptr) return sonames;
  for (const Version& cuda : pathfinder_cudas(inventory.catalog())) {
    for (const std::string& site : package_folders)
      add_copies_in(path_in(site, wheel_folder(*component, cuda, scenario.os)));
  }
  const auto add_below = [&](const char* variable, const Strings& folders) {
    const std::string prefix = path_in_variable(scenario, variable);
    for (const std::string& folder : prefix.empty() ? Strings() : folders)
      add_copies_in(path_in(path_in(scenario.working_folder, prefix), folder));
  };
  const bool is_windows = scenario.os == Os::windows;
  add_below("CONDA_PREFIX", is_windows ? Strings{"Library/bin/x64", "Library/bin"} : Strings{"lib"});
  append(candidates, sonames);
  for (const char* variable : {"CUDA_PATH", "CUDA_HOME"})
    add_below(variable, is_windows ? Strings{"bin/x64", "bin"} : Strings{"lib64", "lib"});
  return candidates;
}

}  // namespace gpuvet
