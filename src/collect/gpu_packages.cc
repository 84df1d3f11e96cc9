// Every package takes one road. Its files are found first (package_files.cc), then the ones that it would load
// (library_choice.cc), then the way that they get into a process (package_loads.cc). A row of the catalog only adds
// what files cannot show. This file joins those steps, and records which packages require which.

#include "collect/gpu_packages.h"

#include <deque>
#include <map>
#include <set>
#include <unordered_set>

#include "collect/build_tools.h"
#include "collect/package_loads.h"
#include "collect/requirement_graph.h"
#include "model/shared_process.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

std::optional<Fact> cuda_linked_by(const Catalog& catalog, const LibraryChoice& choice) {
  for (const Alternatives& alternatives : choice.loaded) {
    const PackageLibrary& library = *alternatives.front();
    // Which of several it loads is the loader's to say.
    for (const std::string& name : alternatives.size() == 1 ? library.object.needed : Strings()) {
      if (part_of(name) != "libcudart") continue;
      const std::optional<Version> cuda = cuda_of_soname(*catalog.component("cudart"), name);
      if (cuda) return Fact{*cuda, Origin::read(name + ", which it links against")};
    }
  }
  return std::nullopt;
}

// The name below site-packages by which its GPU files are reached: "faiss", and not "faiss_gpu_cu12.libs".
std::string top_of(const PackageFiles& files, const PackageRule& row) {
  if (!row.module.empty()) return row.module;
  for (const std::string& path : files.gpu_files()) {
    const Strings parts = split(files.relative(path), "/");
    // Many packages share this folder.
    std::string top = parts.front() == "nvidia" && parts.size() > 2 ? "nvidia/" + parts[1] : parts.front();
    if (!top.ends_with(".libs") && is_inside(path, files.root)) return top;
  }
  return replaced(files.package.name, "-", "_");
}

class PackageCollector {
 public:
  PackageCollector(FileInventory& inventory, const Python& python, const Scenario& scenario,
                   std::vector<Consumer> frameworks)
      : inventory_(&inventory),
        python_(&python),
        scenario_(&scenario),
        installed_(read_package_files(inventory, python.environment)),
        graph_(inventory.packages(), installed_),
        consumers_(frameworks.begin(), frameworks.end()) {}

  void collect(Target& target) {
    for (const PackageFiles& files : installed_) {
      if (Consumer* framework = framework_with(files)) consumer_of_[&files] = framework;
    }
    for (const PackageFiles& files : installed_) {
      if (Consumer* framework = framework_with(files)) complete(*framework, files);
    }
    for (const PackageFiles& files : installed_) add_extension(files);
    for (const PackageFiles& files : installed_) {
      const auto known = consumer_of_.find(&files);
      const Build* build = known != consumer_of_.end() ? &known->second->build : nullptr;
      if (build != nullptr && consumers_.size() > 1) add_dependencies(files, known->second->build);
      if (build == nullptr) note_lost_library(files, target);
      Strings paths;
      for (const PackageLibrary& library : files.libraries) {
        if (library.is_gpu_file || library.is_bundled_with_code) paths.push_back(library.path);
      }
      if (build != nullptr || !paths.empty() ||
          (!is_library_wheel(files) && inventory_->packages().has_gpu_sources(files.package)))
        target.gpu_packages.push_back(
            {files.package.name, files.package.version, std::move(paths), build != nullptr ? build->label() : ""});
    }
    target.consumers.assign(std::make_move_iterator(consumers_.begin()), std::make_move_iterator(consumers_.end()));
  }

 private:
  [[nodiscard]] const Catalog& catalog() const { return inventory_->catalog(); }
  [[nodiscard]] const PackageRule& row_of(const PackageFiles& files) const {
    return catalog().package(files.package.name);
  }

  // It may have held the package's GPU code, if it was as large as such libraries are.
  void note_lost_library(const PackageFiles& files, Target& target) {
    constexpr std::uint64_t least_size = 30U << 20U;
    const PackageLibrary* lost = find_first(files.libraries, [&](const PackageLibrary& each) {
      return each.is_lost && inventory_->packages().libraries_of(files.package).at(each.path) >= least_size;
    });
    if (lost != nullptr)
      target.unknowns.push_back(
          {formatted("{} {}: {} is damaged or gone", files.package.name, files.package.version, lost->path),
           "install that package again", true});
  }

  template <class Test>
  Consumer* find_framework(Test test) {
    return find_first(consumers_, [&](const Consumer& each) {
      return each.build.kind == Build::Kind::framework && test(*catalog().framework(each.build.id));
    });
  }

  Consumer* framework_with(const PackageFiles& files) {
    const std::string& name = files.package.name;
    return find_framework(
        [&](const Framework& row) { return is_package_of(row, name) || matches_any(row.companions, name); });
  }

  Consumer* host_of(const PackageFiles& files) {
    return find_framework([&](const Framework& row) {
      const auto links_against_it = [&](const PackageLibrary& library) {
        return any(library.object.needed,
                   [&](const std::string& name) { return matches_any(row.extension_links, name); });
      };
      return row_of(files).framework == row.id ||
             (!row.extension_links.empty() && (any(files.libraries, links_against_it) ||
                                               graph_.requirement_on(files.package, row.packages) != nullptr));
    });
  }

  // A package may import PyTorch and leave it to the user to install the right build.
  const Consumer* imported_host(const PackageFiles& files) {
    const std::string& source =
        inventory_->files().shared_text(path_in(files.root, top_of(files, row_of(files)) + "/__init__.py"));
    return find_framework([&](const Framework& row) {
      return !row.extension_links.empty() && mentions(source, row.module) &&
             contains(lines(source), "import " + row.module);
    });
  }

  // A package that holds only the libraries of an extension is loaded after that extension's framework.
  const Consumer* host_of_user(const PackageFiles& files) {
    std::unordered_set<std::string> names;
    for (const PackageLibrary& own : files.libraries) {
      if (own.has_gpu_code) names.insert({own.object.soname, name_of(own.path)});
    }
    if (names.empty()) return nullptr;
    const auto links_against_it = [&](const PackageLibrary& library) {
      return library.is_gpu_file &&
             any(library.object.needed, [&](const std::string& name) { return names.contains(name); });
    };
    for (const PackageFiles& other : installed_) {
      const Consumer* host = &other != &files && any(other.libraries, links_against_it) ? host_of(other) : nullptr;
      if (host != nullptr) return host;
    }
    return nullptr;
  }

  // Patterns for its own libraries, and the names of NVIDIA's that its module cannot be imported without.
  const Strings& libraries_loaded_by(const Consumer& framework) {
    const auto [known, is_new] = loaded_by_.try_emplace(&framework);
    Strings& names = known->second;
    if (!is_new) return names;
    names = catalog().framework(framework.build.id)->extension_links;
    const PackageFiles* files = find_first(installed_, [&](const PackageFiles& each) {
      return framework.build.package && each.package.metadata == framework.build.package->metadata;
    });
    const PackageLibrary* module =
        files == nullptr ? nullptr : find_first(files->libraries, [&](const PackageLibrary& each) {
          return is_python_module(each.path) && folder_of(each.path) == framework.build.path;
        });
    for (const PackageLibrary* library : module != nullptr ? files->closure_of(*module) : Alternatives()) {
      for (const std::string& name : library->object.needed) {
        if (catalog().component_of_file(name) != nullptr) add_once(names, name);
      }
    }
    return names;
  }

  PackageLoads loads_of(const PackageFiles& files, const LibraryChoice& choice, const Consumer* host) {
    Surroundings around = {python_, scenario_};
    if (!choice.loaded.empty()) {
      // What a framework requires is loaded by that framework, if at all.
      around.required = graph_.required_by(
          files, [&](const PackageFiles& each) { return framework_with(each) != nullptr; }, true);
    }
    for (const PackageFiles& each : installed_) around.installed.push_back(&each);
    around.requires_framework = any(catalog().frameworks, [&](const Framework& row) {
      return !row.extension_links.empty() &&
             (row_of(files).framework == row.id || graph_.requirement_on(files.package, row.packages) != nullptr);
    });
    if (host != nullptr) around.framework_libraries = libraries_loaded_by(*host);
    return package_loads(*inventory_, files, choice, around);
  }

  // PyTorch builds an extension's sources with ninja on first use, so a package that relies on that requires both.
  bool compiles_its_sources(const PackageFiles& files) {
    return row_of(files).names.empty() && files.gpu_files().empty() &&
           inventory_->packages().has_gpu_sources(files.package) &&
           graph_.requirement_on(files.package, {"ninja"}) != nullptr && host_of(files) != nullptr;
  }

  void add_tools(const PackageFiles& files, Build& build) {
    const std::vector<ToolRule> extension_tools = {{BuildTool::Kind::nvcc}, {BuildTool::Kind::cxx_compiler}};
    const PackageRule& row = row_of(files);
    if (any(installed_, [&](const PackageFiles& other) { return matches_any(row.prebuilt_by, other.package.name); }))
      return;
    std::vector<ToolRule> rules = compiles_its_sources(files) ? extension_tools : row.tools;
    const auto is_a_program = [](const ToolRule& rule) {
      return rule.kind != BuildTool::Kind::nvrtc && rule.kind != BuildTool::Kind::nvjitlink;
    };
    if (inventory_->windows() != nullptr && std::erase_if(rules, is_a_program) > 0)
      build.unchecked = "it compiles while it runs, and gpuvet does not look for its tools on Windows";
    append(build.tools, find_build_tools(inventory_->files(), rules, files.root, *python_, *scenario_));
  }

  // A framework's row says how it loads. Its files are judged even where the row does not lead to them.
  void complete(Consumer& framework, const PackageFiles& files) {
    Build& build = framework.build;
    const Framework& row = *catalog().framework(build.id);
    if (build.cpu_only ||
        (is_package_of(row, files.package.name) && build.package && build.package->name != files.package.name))
      return;
    add_tools(files, build);
    Consumer* host = row.extension_links.empty() && row.loads.empty() ? host_of(files) : nullptr;
    LibraryChoice choice =
        choose_libraries(*inventory_, files, beside(host != nullptr ? host : &framework), *python_, *scenario_);
    if (!row.loads.empty())
      std::erase_if(choice.loaded, [](const Alternatives& each) { return !each.front()->has_gpu_code; });
    if (host != nullptr) add_host(*host, framework);
    PackageLoads loads = loads_of(files, choice, host);
    for (LoadStep& step : loads.steps) {
      step.is_unlisted = !row.loads.empty();
      framework.steps.push_back(std::move(step));
    }
    if (!row.loads.empty()) return;
    append(build.own_files, files.gpu_files());
    append(build.used_files, loads.used_files);
  }

  // A package that belongs to no framework still meets the CUDA of one that the process has imported.
  Beside beside(const Consumer* host) {
    Beside found;
    if (host != nullptr && host->build.id == "pytorch") found.torch = Version::parse_prefix(host->build.release);
    if (host == nullptr)
      host = find_first(consumers_, [](const Consumer& each) { return each.build.cuda.has_value(); });
    if (host != nullptr && host->build.cuda) found.cuda = host->build.cuda->version;
    return found;
  }

  // nixl requires both nixl-cu12 and nixl-cu13, and imports the one for PyTorch's CUDA.
  bool is_spare_for_other_cuda(const PackageFiles& files, const std::optional<Version>& cuda) {
    const std::string& name = files.package.name;
    const std::string chosen = cuda ? formatted("{}-cu{}", without_cuda_suffix(name), (*cuda)[0]) : name;
    return without_cuda_suffix(name) != name && chosen != name && any(installed_, [&](const PackageFiles& front) {
             return front.package.name == without_cuda_suffix(name) &&
                    graph_.requirement_on(front.package, {name}) != nullptr &&
                    graph_.requirement_on(front.package, {chosen}) != nullptr;
           });
  }

  static void add_host(const Consumer& host, Consumer& consumer) {
    consumer.build.hosts.push_back({.name = host.build.label()});
    append(consumer.steps, as_bystander(host, static_cast<int>(consumer.build.hosts.size())));
  }

  // conda may keep the GPU code in another package, which its solver has matched.
  bool has_all_its_code(const PackageFiles& files) {
    return !files.libraries.empty() &&
           inventory_->packages().installer_of(files.package, Installer::pip) != Installer::conda;
  }

  bool is_gpu_package(const PackageFiles& files) {
    const PackageRule& row = row_of(files);
    if ((row.is_for_gpu && has_all_its_code(files)) || row.needs || !row.tools.empty() || !row.unchecked.empty())
      return true;
    if (is_library_wheel(files)) return false;
    if (compiles_its_sources(files)) return true;
    if (any(files.libraries, [](const PackageLibrary& each) { return each.is_gpu_file; })) return true;
    return any(files.libraries, [](const PackageLibrary& each) { return each.is_lost; }) && host_of(files) != nullptr;
  }

  Build describe(const PackageFiles& files, const LibraryChoice& choice) {
    const PackageRule& row = row_of(files);
    const std::string top = top_of(files, row);
    Build build = {.kind = Build::Kind::extension,
                   .name = files.package.name,
                   .release = files.package.version,
                   .path = path_in(files.root, top)};
    if (!files.package.metadata.ends_with(".json")) build.module = replaced(top.substr(0, top.find('.')), "/", ".");
    build.package = files.package;
    build.package->installer = inventory_->packages().installer_of(files.package, python_->environment.installer);
    build.cuda = cuda_linked_by(catalog(), choice);
    build.own_files = files.gpu_files();
    build.cuda_variants = choice.cuda_variants;
    build.absent_variant = choice.absent_variant;
    build.other_releases = choice.other_releases;
    build.unchecked = choice.is_for_other_python ? "its modules are built for another Python" : row.unchecked;
    if (choice.lacks_its_framework)
      build.unchecked = "it picks its library by the CUDA of PyTorch, and no PyTorch for CUDA is installed";
    build.dependencies.is_on_request = row.is_on_request;
    const auto hides_part_of_it = [&](const ReadProblem& problem) { return is_inside(problem.path, build.path); };
    build.cpu_only = row.is_for_gpu && has_all_its_code(files) && build.own_files.empty() && choice.loaded.empty() &&
                     !any(inventory_->problems(), hides_part_of_it);
    if (build.cpu_only) build.cpu_only_evidence = "it has no GPU code and links against no NVIDIA library";
    add_tools(files, build);
    return build;
  }

  // A package comes after those that it is loaded after.
  void add_extension(const PackageFiles& files) {
    if (consumer_of_.contains(&files) || !begun_.insert(&files).second || !is_gpu_package(files)) return;
    const Consumer* host = host_of(files);
    if (host == nullptr) host = imported_host(files);
    if (host == nullptr) host = host_of_user(files);
    const LibraryChoice choice = choose_libraries(*inventory_, files, beside(host), *python_, *scenario_);
    PackageLoads loads = loads_of(files, choice, host);
    Consumer consumer = {describe(files, choice), python_->program};
    if (is_spare_for_other_cuda(files, beside(host).cuda)) consumer.build.dependencies.is_on_request = true;
    if (host != nullptr) {
      add_host(*host, consumer);
      const Framework& row = *catalog().framework(host->build.id);
      if (const Requirement* demand =
              choice.loaded.empty() ? nullptr : graph_.requirement_on(files.package, row.packages))
        consumer.build.host_versions = demand->specifier;
    }
    for (const PackageFiles* supplier : loads.suppliers) {
      add_extension(*supplier);
      const auto known = consumer_of_.find(supplier);
      if (known != consumer_of_.end() && known->second != host) add_host(*known->second, consumer);
    }
    append(consumer.steps, loads.steps);
    consumer.build.used_files = std::move(loads.used_files);
    consumer_of_[&files] = &consumers_.emplace_back(std::move(consumer));
  }

  // qiskit-aer-gpu requires cuquantum, which brings several packages of libraries, and links against two of them.
  bool is_unused_part(const PackageFiles& files, const std::vector<const PackageFiles*>& required,
                      const PackageFiles& part) {
    const auto links = [](const PackageFiles& user, const PackageFiles& supplier) {
      return &user != &supplier && any(user.libraries, [&](const PackageLibrary& library) {
        return any(library.object.needed, [&](const std::string& name) { return supplier.library_named(name); });
      });
    };
    const auto holds_only_libraries = [&](const PackageFiles& each) {
      return framework_with(each) == nullptr && !is_library_wheel(each) && !each.libraries.empty() &&
             !any(each.libraries, [](const PackageLibrary& library) { return is_python_module(library.path); });
    };
    if (!holds_only_libraries(part) || graph_.requirement_on(files.package, {part.package.name}) != nullptr)
      return false;
    std::vector<const PackageFiles*> linked = {&files};
    for (std::size_t i = 0; i < linked.size(); ++i) {
      for (const PackageFiles* other : required) {
        if (holds_only_libraries(*other) && links(*linked[i], *other)) add_once(linked, other);
      }
    }
    return linked.size() > 1 && !contains(linked, &part);
  }

  void add_dependencies(const PackageFiles& files, Build& build) {
    const auto is_last = [&](const PackageFiles& each) {
      return consumer_of_.contains(&each) || is_library_wheel(each);
    };
    const std::optional<Strings>& needs = row_of(files).needs;
    std::vector<const PackageFiles*> required = graph_.required_by(files, is_last);
    // vLLM needs Triton, and gets it only because PyTorch requires it.
    if (needs && !needs->empty()) {
      for (const PackageFiles* other : graph_.required_by(files, is_library_wheel)) {
        if (matches_any(*needs, other->package.name)) add_once(required, other);
      }
    }
    for (const PackageFiles* other : required) {
      const auto known = consumer_of_.find(other);
      if (known == consumer_of_.end() || &known->second->build == &build) continue;
      const Build& its = known->second->build;
      const bool is_needed =
          needs ? matches_any(*needs, other->package.name)
                : !its.dependencies.is_on_request && !its.cpu_only && !is_unused_part(files, required, *other);
      (is_needed ? build.dependencies.needs : build.dependencies.brings).push_back({.name = its.label()});
    }
    if (!build.cpu_only || build.dependencies.is_required) return;
    // A framework may have a front package, as jaxlib has jax, whose requirement is not another package's.
    const Strings names = {files.package.name, build.module};
    build.dependencies.is_required = any(installed_, [&](const PackageFiles& other) {
      return !consumer_of_.contains(&other) && other.package.name != build.module &&
             graph_.requirement_on(other.package, names) != nullptr;
    });
  }

  FileInventory* inventory_;
  const Python* python_;
  const Scenario* scenario_;
  std::vector<PackageFiles> installed_;
  RequirementGraph graph_;
  std::deque<Consumer> consumers_;
  std::map<const PackageFiles*, Consumer*> consumer_of_;
  std::set<const PackageFiles*> begun_;
  std::map<const Consumer*, Strings> loaded_by_;
};

}  // namespace

void add_gpu_packages(FileInventory& inventory, const Python& python, const Scenario& scenario, Target& target) {
  PackageCollector(inventory, python, scenario, std::move(target.consumers)).collect(target);
  // Numba alone does not make an environment one for the GPU.
  if (!any(target.consumers, [](const Consumer& each) { return !each.build.dependencies.is_on_request; }))
    target.consumers.clear();
}

}  // namespace gpuvet
