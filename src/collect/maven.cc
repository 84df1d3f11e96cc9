#include "collect/maven.h"

#include <deque>
#include <unordered_set>

#include "collect/pom.h"
#include "util/error.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// The options of every run: the nearest .mvn folder has some, and two variables have others.
Strings maven_options(FileSystem& files, const std::string& pom, const Variables& variables) {
  std::string folder = folder_of(pom);
  while (folder != folder_of(folder) && !files.is_folder(path_in(folder, ".mvn"))) folder = folder_of(folder);
  return words(
      join({files.read_text(path_in(folder, ".mvn/jvm.config")).value_or(""), value_of(variables, "MAVEN_OPTS"),
            files.read_text(path_in(folder, ".mvn/maven.config")).value_or(""), value_of(variables, "MAVEN_ARGS")},
           " "));
}

void read_user_settings(FileSystem& files, const std::string& home, MavenSettings& settings) {
  const std::string path = path_in(home, ".m2/settings.xml");
  const std::optional<std::string> text = files.read_text(path);
  if (!text) return;
  const XmlElement user = parse_xml(*text, path);
  if (const std::string& folder = user["localRepository"].text; !folder.empty())
    settings.repository = replaced(folder, "${user.home}", home);
  for (const XmlElement& profile : user["activeProfiles"].children) settings.profiles.push_back(profile.text);
}

MavenSettings maven_settings(FileSystem& files, const std::string& pom, const Variables& variables, Cpu cpu) {
  const std::string home = path_in("/", value_of(variables, "HOME"));
  MavenSettings settings = {.repository = path_in(home, ".m2/repository"),
                            .processor = replaced(name_in(cpu_names, cpu), "x86_64", "amd64")};
  read_user_settings(files, home, settings);
  for (const auto& [name, value] : variables) settings.properties["env." + name] = value;
  std::string option;
  for (const std::string& word : maven_options(files, pom, variables)) {
    option = option == "-D" || option == "-P" ? option + word : word;
    if (option.starts_with("-P")) append(settings.profiles, words(option.substr(2), ","));
    if (!option.starts_with("-D") || option.size() == 2) continue;
    const std::size_t equals = option.find('=');
    settings.properties[option.substr(2, equals - 2)] =
        equals == std::string::npos ? "true" : option.substr(equals + 1);
  }
  if (const std::string folder = value_of(settings.properties, "maven.repo.local"); !folder.empty())
    settings.repository = folder;
  settings.repository = normalized(path_in(folder_of(pom), settings.repository));
  return settings;
}

/// Goes through dependencies breadth first, so that the version nearest to the project wins, as in Maven.
class DependencyWalk {
 public:
  DependencyWalk(FileSystem& files, PomReader& reader, const Pom& project)
      : files_(&files), reader_(&reader), project_(&project) {}

  ProjectClassPath run() {
    for (const std::string& coordinates : project_->absent) add_gap(coordinates);
    for (const PomDependency& dependency : project_->dependencies) {
      if (dependency.scope != "test") add(dependency, nullptr, *project_);
    }
    std::size_t next = 0;
    while (next < reached_.size()) follow(reached_[next++]);  // Following one adds others.
    return std::move(found_);
  }

 private:
  struct Reached {
    PomDependency dependency;
    const Reached* through = nullptr;
  };

  static bool is_excluded(const PomDependency& dependency, const Reached* through) {
    for (; through != nullptr; through = through->through) {
      if (matches_any(through->dependency.exclusions, dependency.group + ":" + dependency.name)) return true;
    }
    return false;
  }

  void add_gap(const std::string& coordinates) {
    if (gaps_.insert(coordinates).second) found_.gaps.push_back(coordinates);
  }

  void add(const PomDependency& dependency, const Reached* through, const Pom& asker) {
    if (is_excluded(dependency, through) || !seen_.insert(dependency.key()).second) return;
    reached_.push_back({dependency, through});
    const std::string ending = (dependency.classifier.empty() ? "" : "-" + dependency.classifier) + ".jar";
    found_.artifacts.push_back({dependency.group, dependency.name, dependency.version, dependency.classifier,
                                asker.path, reader_->path_of(dependency, ending)});
  }

  const Pom* pom_of(const PomDependency& dependency) {
    try {
      return reader_->pom_of(dependency);
    } catch (const Error& error) {
      files_->report(reader_->path_of(dependency, ".pom"), error.what());
      return nullptr;
    }
  }

  void follow(const Reached& reached) {
    if (reached.dependency.scope == "system") return;
    const Pom* pom = pom_of(reached.dependency);
    if (pom == nullptr) return add_gap(reached.dependency.coordinates());
    for (const std::string& coordinates : pom->absent) add_gap(coordinates);
    for (PomDependency dependency : pom->dependencies) {
      if (dependency.is_optional || !is_needed_to_run(dependency)) continue;
      // The project manages what its dependencies bring, too.
      if (const auto managed = project_->managed.find(dependency.key()); managed != project_->managed.end()) {
        if (!managed->second.version.empty()) dependency.version = managed->second.version;
        if (managed->second.scope == "test") continue;
        append(dependency.exclusions, managed->second.exclusions);
      }
      add(dependency, &reached, *pom);
    }
  }

  static bool is_needed_to_run(const PomDependency& dependency) {
    return dependency.scope.empty() || dependency.scope == "compile" || dependency.scope == "runtime";
  }

  FileSystem* files_;
  PomReader* reader_;
  const Pom* project_;
  std::deque<Reached> reached_;
  std::unordered_set<std::string> seen_;
  std::unordered_set<std::string> gaps_;
  ProjectClassPath found_;
};

}  // namespace

ProjectClassPath maven_class_path(FileSystem& files, const std::string& pom, const Variables& variables, Cpu cpu) {
  PomReader reader(files, maven_settings(files, pom, variables, cpu));
  const Pom& project = reader.project(pom);
  if (!project.modules.empty()) {
    return {.gaps = {"its modules"},
            .next_step = "check the one that runs, as in: gpuvet check " +
                         shell_quoted(path_in(folder_of(pom), project.modules.back()))};
  }
  ProjectClassPath class_path = DependencyWalk(files, reader, project).run();
  class_path.idle_profiles = project.idle_profiles;
  class_path.next_step = "run `mvn dependency:copy-dependencies`, then check it again, or check target/dependency";
  return class_path;
}

}  // namespace gpuvet
