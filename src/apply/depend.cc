#include "apply/bundle.h"
#include "catalog/placeholders.h"
#include "fix/build_candidate.h"
#include "os/disk.h"
#include "util/format.h"

namespace gpuvet {
namespace {

std::string requirement_for(const NeededLibrary& library, const Catalog& catalog) {
  const Component& component = *library.component;
  if (!library.cuda)
    throw Error(
        formatted("its files do not tell which CUDA its {} is for. Say so: --built-with cuda=12.4", component.name));
  const Version family = library.cuda->first(1);
  // Each major's wheels are those of its last toolkit.
  const std::optional<std::string> suffix = suffix_for_cuda(component, {family[0], 8});
  if (!has_wheels(family) || (suffix && suffix_of(library.soname) && !library.soname.ends_with("." + *suffix)))
    throw Error(formatted("NVIDIA has no wheel with {} for CUDA {}. Use --vendor, or build with a newer CUDA",
                          library.soname, *library.cuda));
  const std::optional<int> major = library.major();
  const Strings published = published_versions(catalog, component.id, family, false, {});
  if (major && !published.empty() &&
      !any(published, [&](const std::string& each) { return each.starts_with(formatted("{}.", *major)); }))
    throw Error(formatted("NVIDIA has no wheel with {} for CUDA {}. Use --vendor", library.soname, family));
  const std::string name = wheel_name(component, family);
  if (!major)
    return mentions(name, formatted("-cu{}", family))
               ? name
               : formatted("{}>={},<{}", name, component.id == "cufile" ? 1 : family[0], family[0] + 1);
  return formatted("{}>={},<{}", name, library.lowest.value_or(Version{*major}), *major + 1);
}

// Earlier requirements on the same libraries stay, and narrow the new ones, unless they contradict them.
std::string with_requirements(const std::string& metadata, const Strings& requirements, const Strings& superseded,
                              const std::optional<WheelVariant>& variant, Strings& remarks) {
  const std::string text = replaced(metadata, "\r\n", "\n");
  const std::size_t body = std::min(text.find("\n\n"), text.size());
  std::string header;
  for (const std::string& line : lines(text.substr(0, body))) {
    const std::optional<Requirement> old =
        lowered(line).starts_with("requires-dist:")
            ? Requirement::parse(without_variant_markers(line.substr(line.find(':') + 1), variant))
            : std::nullopt;
    const bool applies = old && old->applies(marker_environment("linux", "")).value_or(true);
    const bool contradicts =
        applies && contains(superseded, old->name) && !any(requirements, [&](const std::string& each) {
          const Requirement added = Requirement::parse(each).value();
          return added.name == old->name && added.overlaps(*old);
        });
    if (contradicts) remarks.push_back(formatted("{} does not fit its files, and was removed.", *old));
    if (!line.empty() && !contradicts) header += line + "\n";
  }
  for (const std::string& requirement : requirements) header += "Requires-Dist: " + requirement + "\n";
  return header + text.substr(std::min(body + 1, text.size()));
}

}  // namespace

std::vector<const Binary*> askers_of(const Distribution& distribution, const PackageNeeds& needs) {
  std::vector<const Binary*> askers;
  for (const Binary& binary : distribution.binaries) {
    // Which file opens a library at run time is not known, so all with GPU code may.
    const bool asks = any(needs.libraries, [&](const NeededLibrary& library) {
      return library.askers.empty() ? !binary.code.groups.empty()
                                    : any(library.askers, [&](const auto& each) { return each.first == &binary; });
    });
    if (asks && !binary.is_nvidias()) askers.push_back(&binary);
  }
  return askers;
}

Strings depend_on_wheels(Stage& stage, const Distribution& distribution, const PackageNeeds& needs,
                         const Catalog& catalog) {
  Strings requirements;
  Strings superseded;
  Strings folders;
  Strings remarks;
  for (const NeededLibrary& library : needs.libraries) {
    add_once(requirements, requirement_for(library, catalog));
    add_once(folders, wheel_folder(*library.component, *library.cuda));
    for (const DriverFloor& family : catalog.driver_floors)
      superseded.push_back(wheel_name(*library.component, family.cuda));
    if (library.component->id == "cudnn" && !library.lowest)
      remarks.emplace_back(
          "Its files do not tell which cuDNN it was built with, so any of the major is allowed. --built-with cudnn=X.Y "
          "sets the bound.");
    if (library.cuda->first(1) != needs.libraries.front().cuda->first(1))
      throw Error("it needs libraries of two CUDA majors, whose wheels cannot be installed together");
  }
  for (const Binary* binary : askers_of(distribution, needs))
    stage.point_at(*binary, folders, distribution, catalog, remarks);
  const std::string metadata = stage.metadata_folder() + "/METADATA";
  const File old = FileSystem(disk()).open(stage.path_of(metadata));
  stage.add_text(metadata,
                 with_requirements(old.read(0, old.size()), requirements, superseded, distribution.variant, remarks));
  remarks.insert(remarks.begin(), "It now requires " + join(requirements, " ") + ".");
  return remarks;
}

}  // namespace gpuvet
