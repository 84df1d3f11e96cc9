#include "collect/image.h"

#include "collect/image_variables.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {

std::vector<Python> pythons_of_image(FileInventory& inventory, const Scenario& scenario) {
  std::vector<Python> pythons;
  for (const std::string& pattern : inventory.catalog().places.image_environments) {
    Strings prefixes = inventory.files().glob("/", pattern);
    std::sort(prefixes.begin(), prefixes.end());
    for (const std::string& prefix : prefixes) {
      if (std::optional<Python> python = python_in(inventory.files(), prefix, scenario)) pythons.push_back(*python);
    }
  }
  return pythons;
}

void describe_image(FileInventory& inventory, const Scenario& scenario, const ImageConfiguration* configuration,
                    Target& target) {
  const SystemSearch& system = inventory.system();
  target.is_image = true;
  target.description += ", in an image";
  if (!system.glibc && !inventory.files().glob("/lib", "ld-musl-*").empty())
    target.unknowns.push_back({"the image is built on musl, and NVIDIA's libraries need glibc", "", true});
  if (const Strings unread = variables_of_image(inventory.files()).unread; !unread.empty()) {
    target.unknowns.push_back(
        {formatted("conditions and commands in the image's start-up scripts, as nothing is run: {}", listed(unread)),
         "if it bears on LD_LIBRARY_PATH or PATH, give them with --env NAME=VALUE"});
  }
  if (!system.is_image) return;
  if (configuration != nullptr && !configuration->entrypoint.empty()) {
    target.unknowns.push_back(
        {formatted("what the image's entrypoint {} sets, as nothing is run", configuration->entrypoint),
         "if it sets LD_LIBRARY_PATH or PATH, give them with --env NAME=VALUE"});
  }
  if (configuration != nullptr && configuration->home) target.description += ", as its user " + configuration->user;
  if (configuration == nullptr && !scenario.variables.contains("LD_LIBRARY_PATH")) {
    target.unknowns.push_back({"the image's own variables, which are not among its files",
                               "if it sets LD_LIBRARY_PATH or PATH, give them with --env NAME=VALUE"});
  }
  const std::string& compat = inventory.catalog().places.image_compat;
  if (system.compat_folder.empty() && inventory.files().exists(path_in(compat, "libcuda.so.1")) &&
      !mentions(value_of(scenario.variables, "LD_LIBRARY_PATH"), "compat")) {
    target.unknowns.push_back(
        {formatted("whether the runtime turns on {}, as NVIDIA's Container Toolkit does on an older driver", compat),
         formatted("to judge that, add --env LD_LIBRARY_PATH={}", compat)});
  }
}

}  // namespace gpuvet
