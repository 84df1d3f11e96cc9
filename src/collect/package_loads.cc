// Works out how a package gets its libraries into a process, for a package that gpuvet may never have heard of.
//
// Each library that no other of the package links against is opened by its path. Before that come the libraries that
// the loader could not find by itself, and that the package's Python code therefore has to open: its own, those of the
// packages that it requires, and NVIDIA's. NVIDIA's count only if the package shows a means of opening them.

#include "collect/package_loads.h"

#include <set>

#include "catalog/dll_names.h"
#include "collect/pathfinder.h"
#include "util/format.h"
#include "util/path.h"
#include "util/pattern.h"

namespace gpuvet {
namespace {

bool is_on_run_path(const PackageLibrary& library, const PackageLibrary& requester) {
  const std::string folder = folder_of(library.path);
  const LinkInfo& object = requester.object;
  if (object.linker) return folder == folder_of(requester.path);
  // Wheel-repair tools give a run path only to the first library of a chain.
  return folder.ends_with(".libs") ||
         any(words(object.runpath.value_or(object.rpath.value_or("")), ":"), [&](const std::string& entry) {
           const std::string origin = folder_of(requester.path);
           return normalized(path_in("/", replaced(replaced(entry, "${ORIGIN}", origin), "$ORIGIN", origin))) == folder;
         });
}

// Wheel-repair tools put all that is linked into one folder, so what lies below it is opened on request.
bool is_bundled_plug_in(const PackageLibrary& library) { return mentions(folder_of(library.path), ".libs/"); }

class LoadPlanner {
 public:
  LoadPlanner(FileInventory& inventory, const PackageFiles& files, const LibraryChoice& choice,
              const Surroundings& around)
      : inventory_(&inventory),
        files_(&files),
        row_(&inventory.catalog().package(files.package.name)),
        choice_(&choice),
        around_(&around) {}

  PackageLoads plan() {
    if (!choice_->loaded.empty()) find_neighbours();
    if (!choice_->loaded.empty() && is_windows()) follow_dll_calls();
    for (const std::string& id : row_->opens) {
      const Catalog& catalog = inventory_->catalog();
      loads_.steps.push_back(
          {.candidates = from_pathfinder(pathfinder_sonames(catalog, *catalog.component(id), own_cuda())),
           .global = true,
           .search = is_windows() ? DllSearch::pathfinder : DllSearch::standard});
    }
    std::vector<std::pair<const Alternatives*, LoadStep>> roots;
    for (const Alternatives& each : choice_->loaded) {
      if (rule_for(*each.front()) != nullptr || is_imported(*each.front()) || !is_linked_by_another(each))
        roots.emplace_back(&each, step_for(each));
    }
    const bool has_usual_work = !row_->libraries.empty() || any(roots, [](const auto& root) {
      return root.second.impact == FailureImpact::required;
    });
    // A library that is no module is opened after the import, and finds what the modules have loaded.
    sort_by(roots, [](const auto& root) {
      return std::pair(root.second.impact != FailureImpact::required, !is_python_module(root.first->front()->path));
    });
    for (auto& [alternatives, step] : roots) {
      if (!has_usual_work && !is_bundled_plug_in(*alternatives->front())) step.impact = FailureImpact::required;
      add(*alternatives, step);
    }

    return std::move(loads_);
  }

 private:
  [[nodiscard]] bool is_windows() const { return inventory_->windows() != nullptr; }

  // Python does not search PATH for DLLs, so packages pass a toolkit's folder to it, or ask for the older search.
  void follow_dll_calls() {
    const Scenario& scenario = *around_->scenario;
    Strings folders;
    for (const std::string& path : loader_sources()) {
      const std::string source = inventory_->files().read_text(path).value_or("");
      if (mentions(source, "winmode")) own_search_ = DllSearch::standard;
      if (!mentions(source, "add_dll_directory")) continue;
      const std::string toolkit = path_in_variable(scenario, "CUDA_PATH");
      if (mentions(source, "CUDA_PATH") && !toolkit.empty())
        append(folders, {path_in(toolkit, "bin"), path_in(toolkit, "bin/x64")});
      if (mentions(source, "pathsep") || mentions(source, "split(\";\")") || mentions(source, "split(';')"))
        append(folders, folders_on_windows_path(scenario));
    }
    if (!folders.empty()) loads_.steps.push_back({.candidates = folders, .change = SearchChange::add_dll_directory});
  }

  [[nodiscard]] const LibraryRule* rule_for(const PackageLibrary& library) const {
    return find_first(row_->libraries,
                      [&](const LibraryRule& rule) { return matches_any(rule.files, files_->relative(library.path)); });
  }

  [[nodiscard]] bool is_linked_by_another(const Alternatives& alternatives) const {
    return any(choice_->loaded, [&](const Alternatives& others) {
      return &others != &alternatives && any(others.front()->object.needed, [&](const std::string& name) {
        return any(alternatives, [&](const PackageLibrary* each) { return each->answers_to(name); });
      });
    });
  }

  // By an import at the top level of the package's __init__.py, which no `try` or `if` guards.
  [[nodiscard]] bool is_imported(const PackageLibrary& library) const {
    const std::string path = files_->relative(library.path);
    const std::string name = name_of(path).substr(0, name_of(path).find('.'));
    if (!mentions(path, "/")) return true;
    const std::string& source =
        inventory_->files().shared_text(path_in(files_->root, split(path, "/").front() + "/__init__.py"));
    return mentions(source, name) && any(lines(source), [&](const std::string& line) {
             return (line.starts_with("import ") || line.starts_with("from ")) &&
                    contains(words(line.substr(0, line.find('#')), " .,()"), name);
           });
  }

  // Open3D has a library of its own, and one with operations for each framework that a user may have.
  [[nodiscard]] bool is_for_optional_framework(const PackageLibrary& library) const {
    const auto links_a_framework = [&](const PackageLibrary& each) {
      return any(each.object.needed,
                 [&](const std::string& name) { return is_of_a_framework(inventory_->catalog(), name); });
    };
    return !around_->requires_framework && links_a_framework(library) &&
           any(files_->libraries, [&](const PackageLibrary& each) {
             return each.has_gpu_code && !links_a_framework(each) &&
                    any(files_->libraries, [&](const PackageLibrary& user) {
                      return is_python_module(user.path) && !links_a_framework(user) &&
                             contains(files_->closure_of(user), &each);
                    });
           });
  }

  LoadStep step_for(const Alternatives& alternatives) {
    const PackageLibrary& first = *alternatives.front();
    const LibraryRule* rule = rule_for(first);
    const bool is_used = rule != nullptr || is_imported(first);
    for (const PackageLibrary* library : is_used ? alternatives : Alternatives()) {
      for (const PackageLibrary* each : files_->closure_of(*library))
        loads_.used_files.push_back({each->path, rule != nullptr ? rule->gpus : GpuRanges(), rule == nullptr});
    }
    if (rule != nullptr) return {.impact = rule->impact, .purpose = rule->purpose};
    if (!is_used && is_for_optional_framework(first)) return {.impact = FailureImpact::extra};
    // A library that has no kernels and is no module is a plug-in, which the package opens if it is asked to.
    const bool is_usual = is_used || is_python_module(first.path) ||
                          (!is_bundled_plug_in(first) && any(files_->closure_of(first), [](const PackageLibrary* each) {
                            return each->has_gpu_code || each->is_lost;
                          }));
    return {.impact = is_usual ? FailureImpact::required : FailureImpact::extra};
  }

  void add(const Alternatives& alternatives, LoadStep step) {
    if (!opened_.insert(alternatives.front()).second) return;
    for (const PackageLibrary* library : alternatives) prepare_for(*library, step);
    for (const PackageLibrary* library : alternatives) step.candidates.push_back(library->path);
    if (is_windows()) step.search = is_python_module(alternatives.front()->path) ? DllSearch::secure : own_search_;
    step.global = true;  // Its files may rely on each other through an order that only its Python code knows.
    loads_.steps.push_back(std::move(step));
  }

  // Opens what the package's Python code has to open before `library` can load.
  void prepare_for(const PackageLibrary& library, const LoadStep& step) {
    if (!prepared_.insert(&library).second) return;
    for (const std::string& name : library.object.needed) {
      const PackageLibrary* own = files_->library_named(name);
      if (own == nullptr) {
        preload(name);
      } else if (is_on_run_path(*own, library)) {
        prepare_for(*own, step);
      } else {
        const Alternatives* chosen =
            find_first(choice_->loaded, [&](const Alternatives& each) { return contains(each, own); });
        add(chosen != nullptr ? *chosen : Alternatives{own}, step);
      }
    }
  }

  // That of the libraries that it links against, or else of cuda.bindings, which has its CUDA's version.
  [[nodiscard]] std::optional<Version> own_cuda() const {
    for (const Alternatives& each : choice_->loaded) {
      for (const std::string& name : each.front()->object.needed) {
        const Component* component = inventory_->catalog().component_of_file(name);
        if (const std::optional<Version> cuda = component != nullptr ? cuda_of_soname(*component, name) : std::nullopt)
          return cuda->first(1);
      }
    }
    const PackageFiles* const* bindings =
        find_first(around_->installed, [](const PackageFiles* each) { return each->package.name == "cuda-bindings"; });
    return bindings != nullptr ? Version::parse_prefix((*bindings)->package.version) : std::nullopt;
  }

  [[nodiscard]] Strings from_pathfinder(Strings sonames) const {
    for (std::string& name : sonames) name = is_windows() ? dll_name_of(name, inventory_->catalog()) : name;
    return pathfinder_candidates(*inventory_, around_->python->environment.package_folders, *around_->scenario,
                                 sonames);
  }

  // The Python files that are most likely to open its libraries.
  [[nodiscard]] Strings loader_sources() const {
    constexpr std::size_t most_sources = 60;
    Strings tops;
    for (const PackageLibrary& library : files_->libraries)
      add_once(tops, split(files_->relative(library.path), "/").front());
    Strings sources;
    for (const char* pattern : {"*.py", "*/__init__.py"}) {
      for (const std::string& top : tops)
        append(sources, inventory_->files().glob(path_in(files_->root, top), pattern));
    }
    sort_by(sources, [](const std::string& path) {
      return !mentions(name_of(path), "load") && !mentions(name_of(path), "init");
    });
    sources.resize(std::min(sources.size(), most_sources));
    return sources;
  }

  // Whether the package has code to open libraries with. Merely requiring NVIDIA's wheels puts nothing in reach.
  bool opens_libraries() {
    static const Pattern call(R"(\b(?:CDLL|LoadLibrary|load_library|load_nvidia_dynamic_lib)\()");
    if (opens_libraries_) return *opens_libraries_;
    opens_libraries_ = any(loader_sources(), [&](const std::string& path) {
      const std::string source = inventory_->files().read_text(path).value_or("");
      // These parts start with rare letters, and are found ten times as fast as the pattern.
      return (mentions(source, "CDLL(") || mentions(source, "brary(") || mentions(source, "ynamic_lib(")) &&
             call.occurs_in(source);
    });
    return *opens_libraries_;
  }

  // A package of plug-ins installs into the folder of the package that opens them, and need not require it.
  void find_neighbours() {
    const std::string first = files_->relative(choice_->loaded.front().front()->path);
    if (!mentions(first, "/")) return;
    const std::string top = path_in(files_->root, first.substr(0, first.find('/') + 1));
    for (const PackageFiles* other : around_->installed) {
      const auto lies_there = [&](const PackageLibrary& each) { return each.path.starts_with(top); };
      if (other != files_ && any(other->libraries, lies_there)) neighbours_.push_back(other);
    }
  }

  void preload(const std::string& name) {
    if (!preloaded_.insert(name).second || matches_any(around_->framework_libraries, name)) return;
    const Component* component = inventory_->catalog().component_of_file(name);
    if (component != nullptr && component->pip.empty()) return;
    LoadStep step = {.impact = FailureImpact::incidental, .global = true, .is_bystander = true};
    if (component != nullptr) step.unless_loaded = "/" + name;
    const auto has_it = [&](const PackageFiles* other) {
      return other != files_ && other->library_named(name) != nullptr;
    };
    const PackageFiles* const* supplier =
        find_first(row_->finds_wheels ? around_->installed : around_->required, has_it);
    if (supplier == nullptr && component == nullptr) supplier = find_first(neighbours_, has_it);
    const auto is_pathfinder = [](const PackageFiles* other) { return other->package.name == "cuda-pathfinder"; };
    // A framework's own dependency on cuda.pathfinder says nothing about its extensions.
    if (component != nullptr && around_->framework_libraries.empty() && any(around_->required, is_pathfinder)) {
      step.candidates = from_pathfinder({name});
      step.search = DllSearch::pathfinder;
    } else if (supplier != nullptr && (component == nullptr || row_->finds_wheels || opens_libraries())) {
      const PackageLibrary& library = *(*supplier)->library_named(name);
      if (library.is_gpu_file) add_once(loads_.suppliers, *supplier);
      for (const std::string& needed : library.object.needed) preload(needed);
      step.candidates = {library.path};
      step.search = DllSearch::secure;
    }
    if (!is_windows()) step.search = DllSearch::standard;
    if (!step.candidates.empty()) loads_.steps.push_back(std::move(step));
  }

  FileInventory* inventory_;
  const PackageFiles* files_;
  const PackageRule* row_;
  const LibraryChoice* choice_;
  const Surroundings* around_;
  PackageLoads loads_;
  std::vector<const PackageFiles*> neighbours_;
  std::set<const PackageLibrary*> opened_;
  std::set<const PackageLibrary*> prepared_;
  std::set<std::string> preloaded_;
  std::optional<bool> opens_libraries_;
  DllSearch own_search_ = DllSearch::secure;
};

}  // namespace

PackageLoads package_loads(FileInventory& inventory, const PackageFiles& files, const LibraryChoice& choice,
                           const Surroundings& around) {
  return LoadPlanner(inventory, files, choice, around).plan();
}

}  // namespace gpuvet
