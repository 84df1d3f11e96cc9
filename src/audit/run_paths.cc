#include "audit/run_paths.h"

#include "loader/glibc_search.h"
#include "snapshot/replay.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// Stands in for the place of installation. It is deep, so that a run path that climbs out of it does not come back.
constexpr std::string_view install_root = "/a/b/c/root";

Loaded as_installed(const Binary& binary) {
  return {&binary.object, path_in(binary.lies_apart() ? "/d/e/f/elsewhere" : install_root, binary.path)};
}

}  // namespace

Strings run_path_of(const Binary& binary) {
  return words(replaced(binary.object.runpath.value_or(binary.object.rpath.value_or("")), "${ORIGIN}", "$ORIGIN"), ":");
}

Strings run_path_folders(const Binary& binary, const Catalog& catalog, const Binary* loader) {
  // The search of `check`, on a system that has no libraries of its own.
  RecordedInventory empty_system({}, catalog);
  const Scenario scenario;
  const Loaded parent = loader != nullptr ? as_installed(*loader) : Loaded();
  Loaded requester = as_installed(binary);
  if (loader != nullptr) requester.loader = &parent;
  Strings folders;
  for (const Place& place : Search(empty_system, scenario, {}).places("any", &requester)) {
    const std::string folder = normalized(folder_of(place.path));
    if (is_inside(folder, install_root)) folders.push_back(normalized(folder.substr(install_root.size())));
  }
  return folders;
}

}  // namespace gpuvet
