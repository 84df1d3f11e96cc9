#include "collect/gradle.h"

#include "util/format.h"
#include "util/path.h"
#include "util/pattern.h"

namespace gpuvet {
namespace {

std::string gradle_scripts(FileSystem& files, const std::string& folder) {
  std::string text;
  for (const char* pattern : {"build.gradle*", "gradle.properties", "../build.gradle*", "../gradle.properties"}) {
    for (const std::string& path : files.glob(folder, pattern)) text += files.read_text(path).value_or("");
  }
  return text;
}

// A lock file names no classifiers, and the cache also holds those that other projects have fetched. A jar such as
// linux-x86_64-redist counts only if its last word, "redist", is in the project's scripts or lock file.
bool is_asked_for(const Artifact& jar, const std::string& project_text) {
  const Strings parts = split(jar.classifier, "-");
  return parts.size() <= 2 || mentions(project_text, parts.back());
}

}  // namespace

bool is_gradle_project(FileSystem& files, const std::string& folder) {
  return any(Strings{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
             [&](const std::string& name) { return files.is_file(path_in(folder, name)); });
}

ProjectClassPath gradle_class_path(FileSystem& files, const std::string& folder, const Variables& variables) {
  static const Pattern locked(R"((?m)^([^#:\s]+):([^:\s]+):([^=\s]+)=(?:\S*,)?runtimeClasspath\b)");
  const std::string lock_path = path_in(folder, "gradle.lockfile");
  const std::string lock = files.read_text(lock_path).value_or("");
  const std::vector<Strings> modules = locked.all_in(lock);
  ProjectClassPath class_path = {.next_step = "run `gradle installDist`, then check the project that runs"};
  if (modules.empty()) class_path.gaps = {"its build script"};

  std::string home = value_of(variables, "GRADLE_USER_HOME");
  if (home.empty()) home = path_in(value_of(variables, "HOME"), ".gradle");
  const std::string project_text = lock + gradle_scripts(files, folder);
  for (const Strings& module : modules) {
    class_path.artifacts.push_back({module[1], module[2], module[3], "", lock_path});
    if (!is_judged_artifact(module[2])) continue;
    const std::string cache =
        formatted("{}/caches/modules-2/files-2.1/{}/{}/{}", home, module[1], module[2], module[3]);
    const Strings jars = files.glob(cache, "*/*.jar");
    if (jars.empty()) class_path.gaps.push_back(join({module[1], module[2], module[3]}, ":"));
    for (const std::string& path : jars) {
      const std::optional<Artifact> jar = artifact_of_jar(path);
      if (jar && !jar->classifier.empty() && is_asked_for(*jar, project_text)) class_path.artifacts.push_back(*jar);
    }
  }
  return class_path;
}

}  // namespace gpuvet
