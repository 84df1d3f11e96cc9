#include "apply/bundle.h"
#include "files/digest.h"
#include "loader/resolve.h"
#include "os/disk.h"
#include "os/this_process.h"
#include "util/document.h"
#include "util/encoding.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// What would load for these files, with `folders` ahead of the search.
Workload loads_of(const Stage& stage, const std::vector<const Binary*>& askers, const PackageNeeds& needs,
                  const Strings& folders, Scenario scenario, const Catalog& catalog) {
  FileSystem files(disk());
  FileInventory inventory(files, catalog, this_platform());
  scenario.machine.driver.assumed = true;
  Consumer consumer = {.own_folders = folders};
  for (const Binary* binary : askers) {
    const bool is_program = binary->is_program();
    if (is_program && consumer.program.empty()) consumer.program = stage.path_of(binary->path);
    if (!is_program) consumer.steps.push_back({.candidates = {stage.path_of(binary->path)}, .lazy = true});
  }
  // This covers what is opened at run time, and what further programs link.
  for (const NeededLibrary& library : needs.libraries) {
    Strings names;
    for (const auto& asker : library.askers) add_once(names, asker.second);
    if (names.empty()) names = {library.soname + (library.major() ? formatted(".{}", *library.major()) : "")};
    for (const std::string& name : names)
      consumer.steps.push_back({.candidates = {name}, .caller = name_of(askers.front()->path), .lazy = true});
  }
  Workload workload = resolve(inventory, scenario, catalog, consumer);
  std::erase_if(workload.libraries,
                [&](const Library& each) { return catalog.component(each.identity.component)->pip.empty(); });
  return workload;
}

// A wheel keeps it in its dist-info, a toolkit or archive beside lib, and Debian in /usr/share/doc.
Strings licence_files_near(const Library& library, const Catalog& catalog) {
  FileSystem files(disk());
  Packages packages(files);
  const std::string real = files.real_path(library.path);
  Strings folders;
  if (const std::optional<Package> wheel = packages.wheel_of(real)) {
    folders = {wheel->metadata, path_in(wheel->metadata, "licenses"), folder_of(folder_of(real))};
  } else {
    for (std::string folder = folder_of(real); folders.size() < 4 && folder != "/"; folder = folder_of(folder))
      folders.push_back(folder);
    for (const std::string& prefix : Strings(folders)) {
      for (const Package& package : packages.in_conda(prefix)) {
        const Document record = mentions(package.name, catalog.component(library.identity.component)->conda) ||
                                        package.name == "cudatoolkit"
                                    ? parse_json(files.read_text(package.metadata).value_or("{}"), package.metadata)
                                    : Document();
        if (record["extracted_package_dir"])
          folders.push_back(path_in(record["extracted_package_dir"].text(), "info/licenses"));
      }
    }
    append(folders, files.glob("/usr/share/doc", library.identity.part + "*"));
  }
  Strings paths;
  for (const std::string& folder : folders) append(paths, files.glob(folder, "*"));
  std::erase_if(paths, [&](const std::string& path) { return !may_be_licence(path) || !files.is_file(path); });
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::optional<LicenceText> licence_of(const Library& library, Strings paths, const Catalog& catalog) {
  append(paths, licence_files_near(library, catalog));
  std::optional<LicenceText> covering;
  for (const std::string& path : paths) {
    for (const LicenceText& text : licences_in(path, decoded(FileSystem(disk()).read_text(path).value_or("")))) {
      if (text.covers(library.identity) && text.lists(library.identity, false)) return text;
      if (text.covers(library.identity)) covering = text;
    }
  }
  return covering;
}

void require_whole(const Workload& workload) {
  for (const LoadFailure& failure : workload.failures) {
    if (!failure.is_nvidia || part_of(failure.name) == "libcuda") continue;
    throw Error(
        failure.kind == LoadFailure::Kind::not_found
            ? formatted("{} was not found. Name a folder or environment that has it with --from", failure.name)
            : formatted("the {} that was found does not fit {}", failure.name, name_of(failure.requester.path)));
  }
}

// An unmodified library with a run path of its own may miss its neighbours; those are then linked to the project's
// files.
void make_reachable(const Stage& stage, const std::vector<const Binary*>& askers, const PackageNeeds& needs,
                    const Strings& copied, const std::string& folder, const Catalog& catalog) {
  const auto strays = [&] {
    const Workload workload = loads_of(stage, askers, needs, {}, {}, catalog);
    Strings names;
    for (const Library& library : workload.libraries) {
      if (!is_inside(library.path, FileSystem(disk()).real_path(stage.path_of(folder))) &&
          !is_inside(library.path, stage.path_of(folder)))
        names.push_back(library.identity.soname);
    }
    for (const LoadFailure& failure : workload.failures) names.push_back(failure.name);
    std::erase_if(names, [&](const std::string& name) { return !contains(copied, name); });
    return names;
  };
  for (const std::string& name : strays()) {
    for (const Binary* binary : askers) stage.patch(*binary, {"--add-needed", name});
  }
  if (const Strings left = strays(); !left.empty())
    throw Error(listed(left) + " would not be found unless NVIDIA's files were changed");
}

}  // namespace

Vendored vendor_libraries(Stage& stage, const Distribution& distribution, const PackageNeeds& needs,
                          const Sources& sources, const Session& session) {
  const Catalog& catalog = session.catalog();
  const std::vector<const Binary*> askers = askers_of(distribution, needs);
  if (askers.empty()) throw Error("none of its files links against NVIDIA's libraries or has GPU code");
  const Workload workload = loads_of(stage, askers, needs, sources.folders, session.scenario(), catalog);
  require_whole(workload);
  const std::string folder =
      distribution.kind == Distribution::Kind::wheel ? replaced(distribution.name, "-", "_") + ".libs" : "nvidia-libs";
  std::string notice =
      "The files below are NVIDIA's, unmodified, and for use by this software only. They are under the licence\n"
      "named with each, and not under that of this software.\n\nSHA-256, file, version, licence:\n";
  Strings copied;
  Strings texts;
  Strings remarks;
  for (const Library& library : workload.libraries) {
    const Identity& identity = library.identity;
    const std::optional<LicenceText> licence = licence_of(library, sources.licences, catalog);
    if (!licence || !licence->lists(identity, false)) {
      const std::string why =
          licence ? formatted("{}, does not list it as distributable ({})", licence->citation(), licence->path)
                  : "no licence text that gpuvet knows lies with it; name the one that it came with by --licence";
      if (library.impact >= FailureImpact::feature)
        throw Error(formatted("{} cannot be bundled: {}", library.path, why));
      remarks.push_back(formatted("{}, which it can do without, is left out: {}.", identity.soname, why));
      continue;
    }
    add_once(texts, licence->text);
    const std::string text_name =
        formatted("NVIDIA-LICENSE-{}.txt", std::find(texts.begin(), texts.end(), licence->text) - texts.begin() + 1);
    stage.add_text(path_in(folder, text_name), licence->text);
    stage.add_copy(path_in(folder, identity.soname), library.path);
    copied.push_back(identity.soname);
    notice += formatted("{}  {}  {} {}  {}\n", digest_of(FileSystem(disk()).open(library.path)).hex, identity.soname,
                        catalog.component_name(identity.component),
                        identity.version ? identity.version->version.str() : "(version not stated)", text_name);
  }
  stage.add_text(path_in(folder, notice_name), notice);
  for (const Binary* binary : askers) stage.point_at(*binary, {folder}, distribution, catalog, remarks);
  make_reachable(stage, askers, needs, copied, folder, catalog);
  remarks.insert(remarks.begin(), formatted("{} of NVIDIA's files are in {}, with their licences and {}.",
                                            copied.size(), folder, notice_name));
  for (std::string& name : copied) name = path_in(folder, name);
  return {remarks, copied};
}

}  // namespace gpuvet
