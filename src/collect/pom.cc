// Maven's rules for one POM. A POM is a list of sections: its active profiles, itself, and then the same for each
// parent. The first section that has a property or a dependency decides it, and properties are filled in last, so a
// child can change what its parent depends on.
#include "collect/pom.h"

#include <unordered_set>

#include "util/error.h"
#include "util/format.h"
#include "util/path.h"
#include "util/pattern.h"

namespace gpuvet {
namespace {

constexpr int deepest_pom = 32;  // Parents, modules and imports can each form a circle.

const std::string& inherited(const XmlElement& project, const char* field) {
  return project[field].text.empty() ? project["parent"][field].text : project[field].text;
}

std::string name_of_project(const XmlElement& project) {
  return inherited(project, "groupId") + ":" + project["artifactId"].text;
}

// A leading "!" turns the test round, and a test that is not given holds.
bool passes(const std::string& test, const Strings& values) {
  const bool is_negated = test.starts_with('!');
  return test.empty() || contains(values, lowered(test.substr(is_negated ? 1 : 0))) != is_negated;
}

void complete_from_managed(const Pom& pom, PomDependency& dependency) {
  const auto managed = pom.managed.find(dependency.key());
  if (managed == pom.managed.end()) return;
  if (dependency.version.empty()) dependency.version = managed->second.version;
  if (dependency.scope.empty()) dependency.scope = managed->second.scope;
  if (dependency.exclusions.empty()) dependency.exclusions = managed->second.exclusions;
}

}  // namespace

/// Reads dependencies, with the properties of one POM filled in.
class PomReader::Fields {
 public:
  Fields(const XmlElement& project, const std::vector<const XmlElement*>& sections, const MavenSettings& settings,
         bool obeys_user, std::string path)
      : path_(std::move(path)), properties_{{"os.name", "Linux"}, {"os.arch", settings.processor}} {
    const auto add_users = [&] {
      for (const auto& [name, value] : settings.properties) properties_[name] = value;
    };
    add_users();
    for (const XmlElement* section : std::vector(sections.rbegin(), sections.rend())) {
      for (const XmlElement& property : (*section)["properties"].children) properties_[property.name] = property.text;
    }
    if (obeys_user) add_users();
    properties_["project.groupId"] = properties_["pom.groupId"] = inherited(project, "groupId");
    properties_["project.version"] = properties_["pom.version"] = inherited(project, "version");
    properties_["project.artifactId"] = project["artifactId"].text;
    properties_["project.parent.groupId"] = project["parent"]["groupId"].text;
    properties_["project.parent.version"] = properties_["parent.version"] = project["parent"]["version"].text;
  }

  [[nodiscard]] PomDependency dependency(const XmlElement& element) const {
    const auto field = [&](const char* name) { return of(element, name); };
    PomDependency found = {field("groupId"), field("artifactId"), field("version"),           field("classifier"),
                           field("type"),    field("scope"),      field("optional") == "true"};
    if (found.type.empty()) found.type = "jar";
    for (const XmlElement& exclusion : element["exclusions"].children)
      found.exclusions.push_back(of(exclusion, "groupId") + ":" + of(exclusion, "artifactId"));
    return found;
  }

 private:
  // Every dependency gets its own copy of a property, so one long property could fill the memory.
  static constexpr std::size_t longest = 1000;

  [[nodiscard]] std::string of(const XmlElement& dependency, const char* field) const {
    static const Pattern reference(R"(\$\{([^}]+)\})");
    std::string text = dependency[field].text;
    // Counted, since properties can refer to each other in a circle.
    for (int left = 32; left > 0 && text.size() <= longest && mentions(text, "${"); --left) {
      const std::optional<Strings> found = reference.first_in(text);
      const auto property = found ? properties_.find(found->at(1)) : properties_.end();
      if (property == properties_.end()) break;
      text.replace(text.find(found->front()), found->front().size(), property->second);
    }
    if (text.size() > longest)
      throw Error(formatted("{}: a dependency's {} has more than 1,000 characters", path_, field));
    return text;
  }

  std::string path_;
  std::unordered_map<std::string_view, std::string_view> properties_;
};

const XmlElement& PomReader::xml_at(const std::string& path) {
  constexpr std::size_t largest = 16U << 20U;
  if (const auto known = xml_.find(path); known != xml_.end()) return known->second;
  const File file = files_->open(path);
  if (file.size() > largest) throw Error(path + " is larger than 16 MiB");
  return xml_[path] = parse_xml(file.read_start(largest), path);
}

bool PomReader::is_in_project(const std::string& path) const { return !is_inside(path, settings_.repository); }

std::string PomReader::path_of(const PomDependency& dependency, const std::string& ending) const {
  return formatted("{0}/{1}/{2}/{3}/{2}-{3}{4}", settings_.repository, replaced(dependency.group, ".", "/"),
                   dependency.name, dependency.version, ending);
}

// Empty if it is nowhere.
std::string PomReader::parent_of(const std::string& path) {
  const XmlElement& parent = xml_at(path)["parent"];
  const PomDependency wanted = {parent["groupId"].text, parent["artifactId"].text, parent["version"].text};
  const XmlElement& relative = parent["relativePath"];
  if (is_in_project(path) && (relative.name.empty() || !relative.text.empty())) {
    std::string near = normalized(path_in(folder_of(path), relative.name.empty() ? ".." : relative.text));
    if (files_->is_folder(near)) near = path_in(near, "pom.xml");
    if (files_->is_file(near) && name_of_project(xml_at(near)) == wanted.group + ":" + wanted.name &&
        inherited(xml_at(near), "version") == wanted.version)
      return near;
  }
  const std::string fetched = path_of(wanted, ".pom");
  return files_->is_file(fetched) ? fetched : "";
}

Strings PomReader::lineage_of(const std::string& path, Pom& pom) {
  Strings lineage = {path};
  while (!xml_at(lineage.back())["parent"].children.empty()) {
    const std::string parent = parent_of(lineage.back());
    if (parent.empty() || lineage.size() == deepest_pom) {
      const XmlElement& named = xml_at(lineage.back())["parent"];
      pom.absent.push_back(join({named["groupId"].text, named["artifactId"].text, named["version"].text}, ":"));
      break;
    }
    lineage.push_back(parent);
  }
  return lineage;
}

void PomReader::note_modules(const std::string& path, int depth) {
  if (depth == deepest_pom || !files_->is_file(path) || !modules_.emplace(name_of_project(xml_at(path)), path).second)
    return;
  for (const XmlElement& module : xml_at(path)["modules"].children)
    note_modules(normalized(path_in(path_in(folder_of(path), module.text), "pom.xml")), depth + 1);
}

// Which JDK runs Maven is not known. It is taken for a recent one, which a range without an upper end holds.
bool PomReader::is_triggered(const XmlElement& activation, const std::string& path) const {
  const auto is_condition = [](const XmlElement& each) { return each.name != "activeByDefault"; };
  if (!any(activation.children, is_condition)) return false;
  const XmlElement& system = activation["os"];
  if (!passes(system["name"].text, {"linux"}) || !passes(system["family"].text, {"unix", "linux"}) ||
      !passes(system["arch"].text, {settings_.processor}))
    return false;
  if (const std::string& jdk = activation["jdk"].text; !jdk.empty() && !jdk.ends_with(",)")) return false;
  const auto is_there = [&](const std::string& name) {
    return files_->exists(
        path_in(folder_of(path), replaced(replaced(name, "${basedir}/", ""), "${project.basedir}/", "")));
  };
  const std::string& present = activation["file"]["exists"].text;
  const std::string& absent = activation["file"]["missing"].text;
  if ((!present.empty() && !is_there(present)) || (!absent.empty() && is_there(absent))) return false;

  const std::string& name = activation["property"]["name"].text;
  const std::string& wanted = activation["property"]["value"].text;
  const std::string value = value_of(settings_.properties, name.substr(name.starts_with('!') ? 1 : 0));
  if (!wanted.empty()) return passes(wanted, {lowered(value)});
  return name.empty() || value.empty() == name.starts_with('!');
}

std::vector<const XmlElement*> PomReader::sections_of(const std::string& path, Pom& pom) {
  const XmlElement& project = xml_at(path);
  const bool is_own = is_in_project(path);
  std::vector<const XmlElement*> active;
  std::vector<const XmlElement*> by_default;
  for (const XmlElement& profile : project["profiles"].children) {
    const std::string& id = profile["id"].text;
    if (is_own && contains(settings_.profiles, "!" + id)) continue;
    if ((is_own && contains(settings_.profiles, id)) || is_triggered(profile["activation"], path)) {
      active.push_back(&profile);
    } else if (profile["activation"]["activeByDefault"].text == "true") {
      by_default.push_back(&profile);
    } else if (is_own && !(profile["dependencies"].children.empty() && profile["properties"].children.empty())) {
      pom.idle_profiles.push_back(id);
    }
  }
  if (active.empty()) active = by_default;
  std::reverse(active.begin(), active.end());
  active.push_back(&project);
  return active;
}

// What a POM manages itself comes before what it imports.
void PomReader::add_managed(const std::vector<const XmlElement*>& sections, const Fields& fields, Pom& pom) {
  std::vector<PomDependency> imports;
  for (const XmlElement* section : sections) {
    for (const XmlElement& element : (*section)["dependencyManagement"]["dependencies"].children) {
      const PomDependency managed = fields.dependency(element);
      if (pom.managed.emplace(managed.key(), managed).second && managed.scope == "import") imports.push_back(managed);
    }
  }
  ++open_imports_;
  for (const PomDependency& import : imports) {
    const Pom* imported = open_imports_ < deepest_pom ? pom_of(import) : nullptr;
    if (imported == nullptr) pom.absent.push_back(import.coordinates());
    if (imported == nullptr || imported == &pom) continue;
    pom.managed.insert(imported->managed.begin(), imported->managed.end());
    for (const std::string& coordinates : imported->absent) add_once(pom.absent, coordinates);
  }
  --open_imports_;
}

const Pom& PomReader::read(const std::string& path) {
  const auto [known, is_new] = poms_.try_emplace(path);
  Pom& pom = known->second;
  if (!is_new) return pom;
  pom.path = path;
  std::vector<const XmlElement*> sections;
  for (const std::string& each : lineage_of(path, pom)) append(sections, sections_of(each, pom));
  const Fields fields(xml_at(path), sections, settings_, is_in_project(path), path);
  add_managed(sections, fields, pom);
  std::unordered_set<std::string> seen;
  for (const XmlElement* section : sections) {
    for (const XmlElement& element : (*section)["dependencies"].children) {
      PomDependency dependency = fields.dependency(element);
      if (!seen.insert(dependency.key()).second) continue;
      complete_from_managed(pom, dependency);
      pom.dependencies.push_back(std::move(dependency));
    }
  }
  for (const XmlElement& module : xml_at(path)["modules"].children) pom.modules.push_back(module.text);
  return pom;
}

const Pom& PomReader::project(const std::string& path) {
  Pom unused;
  const Strings lineage = lineage_of(path, unused);
  for (const std::string& each : Strings(lineage.rbegin(), lineage.rend())) {
    if (is_in_project(each)) note_modules(each, 0);
  }
  return read(path);
}

const Pom* PomReader::pom_of(const PomDependency& dependency) {
  std::string path = value_of(modules_, dependency.group + ":" + dependency.name);
  if (path.empty()) path = path_of(dependency, ".pom");
  return files_->is_file(path) ? &read(path) : nullptr;
}

}  // namespace gpuvet
