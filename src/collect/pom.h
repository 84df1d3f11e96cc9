#pragma once

#include <map>
#include <unordered_map>

#include "files/file_system.h"
#include "model/machine.h"
#include "util/xml.h"

namespace gpuvet {

struct PomDependency {
  std::string group;
  std::string name;
  std::string version;
  std::string classifier;
  std::string type;
  std::string scope;
  bool is_optional = false;
  Strings exclusions;  ///< Patterns for GROUP:NAME.

  /// A class path has one version for each of these.
  [[nodiscard]] std::string key() const { return group + ":" + name + ":" + type + ":" + classifier; }
  [[nodiscard]] std::string coordinates() const { return group + ":" + name + ":" + version; }
};

/// What Maven calls the effective POM: with its parents, active profiles and imports, and with properties filled in.
struct Pom {
  std::string path;
  std::vector<PomDependency> dependencies;
  std::unordered_map<std::string, PomDependency> managed;  ///< By their keys.
  Strings modules;
  Strings absent;         ///< The coordinates of the parents and imports that were not found.
  Strings idle_profiles;  ///< The ids of inactive profiles with dependencies or properties, in the project's own files.
};

/// What Maven is told from outside a POM.
struct MavenSettings {
  std::string repository;
  Variables properties;   ///< From -D.
  Strings profiles;       ///< From -P and settings.xml; one that is turned off starts with "!".
  std::string processor;  ///< As Java's os.arch has it.
};

/// Reads POMs from a project's folders and from Maven's local repository. It throws Error on bad XML, and on a file
/// that is beyond the limits.
class PomReader {
 public:
  PomReader(FileSystem& files, MavenSettings settings) : files_(&files), settings_(std::move(settings)) {}

  /// The project in `path`. From then on, the other modules of its build come before the repository.
  const Pom& project(const std::string& path);
  /// Null if Maven has not fetched it.
  const Pom* pom_of(const PomDependency& dependency);
  /// Where the repository keeps a file of it. `ending` follows the version, as in ".pom".
  [[nodiscard]] std::string path_of(const PomDependency& dependency, const std::string& ending) const;

 private:
  class Fields;

  const XmlElement& xml_at(const std::string& path);
  [[nodiscard]] bool is_in_project(const std::string& path) const;
  std::string parent_of(const std::string& path);
  Strings lineage_of(const std::string& path, Pom& pom);
  void note_modules(const std::string& path, int depth);
  [[nodiscard]] bool is_triggered(const XmlElement& activation, const std::string& path) const;
  std::vector<const XmlElement*> sections_of(const std::string& path, Pom& pom);
  void add_managed(const std::vector<const XmlElement*>& sections, const Fields& fields, Pom& pom);
  const Pom& read(const std::string& path);

  FileSystem* files_;
  MavenSettings settings_;
  std::map<std::string, XmlElement> xml_;
  std::map<std::string, Pom> poms_;
  Variables modules_;  ///< The paths of the build's POMs, by GROUP:NAME.
  int open_imports_ = 0;
};

}  // namespace gpuvet
