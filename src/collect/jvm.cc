#include "collect/jvm.h"

#include <map>

#include "collect/frameworks.h"
#include "collect/load_steps.h"
#include "collect/maven.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

/// What a program's class path holds.
class ClassPath {
 public:
  ClassPath(FileInventory& inventory, const Scenario& scenario)
      : inventory_(&inventory), home_(value_of(scenario.variables, "HOME")) {}

  [[nodiscard]] const std::vector<Artifact>& artifacts() const { return artifacts_; }
  /// Folders of native libraries, on disk or inside a jar.
  [[nodiscard]] const Strings& native_folders() const { return folders_; }

  // In JavaCPP's cache a "jar" is a folder with its native libraries unpacked.
  void add_jar(const std::string& path) {
    FileSystem& files = inventory_->files();
    const std::optional<Artifact> artifact = artifact_of_jar(path);
    if (artifact) artifacts_.push_back(*artifact);
    if (artifact && !artifact->classifier.starts_with(platform())) return;
    const std::string unpacked = files.is_folder(path) ? path : path_in(home_, ".javacpp/cache/" + name_of(path));
    for (const char* depth : {"org/*/*/", "org/*/*/*/", "org/*/*/*/*/"}) {
      for (const std::string& folder : files.glob(unpacked, depth + platform())) add_once(folders_, folder);
    }
    if (!files.is_folder(path)) add_entries(path);
  }

  // Maven brings in the jars for each platform itself; those that it has already fetched can be read.
  void add_pom(const Pom& pom) {
    static const Pattern platform_suffix("^(.*?)-platform(?:-redist)?$");
    FileSystem& files = inventory_->files();
    for (const Artifact& artifact : pom.dependencies) {
      artifacts_.push_back(artifact);
      const std::string name = platform_suffix.capture(artifact.name).value_or(artifact.name);
      const bool is_redist = artifact.name.ends_with("redist") || artifact.classifier.ends_with("redist");
      const std::string folder =
          formatted("{}/.m2/repository/{}/{}/{}", home_, replaced(artifact.group, ".", "/"), name, artifact.version);
      const std::string jar =
          formatted("{}/{}-{}-{}{}.jar", folder, name, artifact.version, platform(), is_redist ? "-redist" : "");
      if (artifact_of_jar(jar) && files.is_file(jar)) add_jar(jar);
    }
  }

 private:
  [[nodiscard]] std::string platform() const {
    return "linux-" + replaced(inventory_->system().platform_name, "aarch64", "arm64");
  }

  // A jar with everything in it still lists what went in.
  void add_entries(const std::string& path) {
    static const Pattern merged(R"(^META-INF/maven/([^/]+)/([^/]+)/pom\.properties$)");
    static const Pattern version(R"((?m)^version=(\S+))");
    const ZipTree& jar = inventory_->archive(path);
    for (const ZipEntry& entry : jar.entries()) {
      const std::string& name = entry.name;
      if (name_of(folder_of(name)) == platform() && mentions(name, ".so"))
        add_once(folders_, path + "!/" + folder_of(name));
      const std::optional<Strings> fields = name.starts_with("META-INF/") ? merged.first_in(name) : std::nullopt;
      if (!fields || !artifact_of_jar(fields->at(2) + "-1.jar")) continue;
      artifacts_.push_back({fields->at(1), fields->at(2),
                            version.capture(File(jar.open(rooted(name))).read_start(4096)).value_or(""), "", path});
    }
  }

  FileInventory* inventory_;
  std::string home_;
  std::vector<Artifact> artifacts_;
  Strings folders_;
};

// nd4j-cuda-10.2 has it in its name, and JavaCPP's presets at the start of their version: 10.2-7.6-1.5.3.
std::optional<Version> cuda_of(const Artifact& artifact) {
  static const Pattern in_name(R"(^(?:nd4j|deeplearning4j)-cuda-(\d+\.\d+))");
  if (const std::optional<std::string> cuda = in_name.capture(artifact.name)) return Version::parse(*cuda);
  const bool is_preset = artifact.name == "cuda" || artifact.name.starts_with("cuda-platform");
  return is_preset ? Version::parse_prefix(artifact.version) : std::nullopt;
}

const Artifact* named(const ClassPath& class_path, std::string_view start) {
  return find_first(class_path.artifacts(), [&](const Artifact& artifact) { return artifact.name.starts_with(start); });
}

std::optional<Build> build_of(const ClassPath& class_path, const Catalog& catalog) {
  const Artifact* backend = named(class_path, "nd4j-cuda-");
  const Artifact* helpers = named(class_path, "deeplearning4j-cuda-");
  const Artifact* presets = find_first(
      class_path.artifacts(), [](const Artifact& each) { return each.name.starts_with("cuda") && cuda_of(each); });
  const Artifact* cpu_backend = named(class_path, "nd4j-native");
  const std::vector<const Artifact*> ranked = {backend, helpers, presets, cpu_backend};
  const Artifact* const* main = find_first(ranked, [](const Artifact* each) { return each != nullptr; });
  if (main == nullptr) return std::nullopt;

  Build build;
  build.id = *main == presets ? "javacpp" : "dl4j";
  build.name = catalog.framework(build.id)->name;
  build.release = (*main)->version;
  const std::optional<Version> cuda = cuda_of(**main);
  if (!cuda || (backend == nullptr && cpu_backend != nullptr && *main != presets)) {
    build.cpu_only = true;
    build.cpu_only_evidence = "its only backend is nd4j-native";
    return build;
  }
  build.cuda = {cuda->first(2), Origin::declared((*main)->origin)};
  // Without DL4J's helpers nothing calls cuDNN. They leave no trace in a cache, but NVIDIA's libraries beside them do.
  const bool has_redist =
      any(class_path.artifacts(), [](const Artifact& each) { return each.classifier.ends_with("redist"); });
  if (helpers != nullptr || *main == presets || has_redist) {
    const Strings versions = presets != nullptr ? split(presets->version, "-") : Strings();
    if (const std::optional<Version> cudnn = versions.size() > 2 ? Version::parse(versions[1]) : std::nullopt)
      build.cudnn = {*cudnn, Origin::declared(presets->origin)};
    complete_from_releases(catalog, build);
  }
  return build;
}

std::vector<Disagreement> disagreements_in(const ClassPath& class_path) {
  std::map<std::string, std::string> by_cuda;
  for (const Artifact& artifact : class_path.artifacts()) {
    if (const std::optional<Version> cuda = cuda_of(artifact)) {
      by_cuda.emplace(cuda->first(2).str(), formatted("{} {} ({})", artifact.name, artifact.version, artifact.origin));
    }
  }
  if (by_cuda.size() < 2) return {};
  return {{{by_cuda.begin(), by_cuda.end()}}};
}

Strings jars_in(FileSystem& files, const std::string& folder) {
  Strings jars;
  for (const char* pattern : {"*.jar", "lib/*.jar", "cache/*.jar", "target/dependency/*.jar"})
    append(jars, files.glob(folder, pattern));
  std::sort(jars.begin(), jars.end());
  // Of many jars, only the known ones are opened.
  if (any(jars, artifact_of_jar)) std::erase_if(jars, [](const std::string& jar) { return !artifact_of_jar(jar); });
  if (jars.empty() || !files.is_folder(jars.front())) return jars;
  // A cache is no class path: it keeps what every earlier version left. The newest CUDA in it is judged.
  const auto cuda_of_jar = [](const std::string& jar) {
    return artifact_of_jar(jar) ? cuda_of(*artifact_of_jar(jar)) : std::nullopt;
  };
  std::optional<Version> newest;
  for (const std::string& jar : jars) {
    const std::optional<Version> cuda = cuda_of_jar(jar);
    if (cuda && (!newest || is_newer(*cuda, *newest))) newest = cuda;
  }
  std::erase_if(jars, [&](const std::string& jar) { return cuda_of_jar(jar) != newest; });
  return jars;
}

}  // namespace

std::optional<Target> jvm_target(FileInventory& inventory, const std::string& path, const Scenario& scenario) {
  FileSystem& files = inventory.files();
  const std::string name = lowered(name_of(path));
  const Strings jars = name.ends_with(".jar") ? Strings{path} : jars_in(files, path);
  const std::string pom = name.ends_with(".xml") || name.ends_with(".pom") ? path : path_in(path, "pom.xml");
  const bool is_declared = !any(jars, artifact_of_jar) && files.is_file(pom);
  if (jars.empty() && !is_declared) return std::nullopt;

  Target target;
  target.path = path;
  target.description = is_declared ? "Maven project" : "jars";
  ClassPath class_path(inventory, scenario);
  const Pom project = is_declared ? read_pom(files.open(pom), pom) : Pom();
  class_path.add_pom(project);
  for (const std::string& jar : is_declared ? Strings() : jars) {
    try {
      class_path.add_jar(jar);
    } catch (const Error& error) {
      if (jar == path) throw Error(formatted("cannot check {}: {}", jar, error.what()));
      files.report(jar, error.what());
    }
  }
  const std::optional<Build> build = build_of(class_path, inventory.catalog());
  if (project.has_more && (!build || build->cpu_only)) {
    target.unknowns.push_back({"what the project's parent and profiles add",
                               "check the jars that `mvn dependency:copy-dependencies` collects", true});
    return target;
  }
  if (!build) return target;
  const auto has_classifier = [&](bool is_ours) {
    return any(class_path.artifacts(), [&](const Artifact& each) {
      return each.name.starts_with("nd4j-cuda") && !each.classifier.empty() &&
             each.classifier.starts_with("linux") == is_ours;
    });
  };
  if (has_classifier(false) && !has_classifier(true))
    target.unknowns.push_back({"ND4J's own GPU code: its jars here are for other systems than Linux", "", true});

  Consumer& consumer = target.consumers.emplace_back();
  consumer.build = *build;
  consumer.build.path = path;
  consumer.build.disagreements = disagreements_in(class_path);
  if (build->cpu_only) return target;
  consumer.steps = load_steps(inventory, *inventory.catalog().framework(build->id),
                              {consumer.build, path, class_path.native_folders(), scenario});
  consumer.build.is_only_declared = is_declared;
  return target;
}

}  // namespace gpuvet
