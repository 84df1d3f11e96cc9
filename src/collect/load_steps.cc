// Turns a framework's load rules from the catalog into dlopen calls with real paths. A rule has placeholders for
// folders and CUDA versions, and may repeat for each match of a pattern in the framework's own Python source, so that
// one rule follows many releases.
#include "collect/load_steps.h"

#include "catalog/dll_names.h"
#include "catalog/placeholders.h"
#include "collect/pathfinder.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// The folders that a candidate starts from, and the rest of it.
std::pair<Strings, std::string> split_at_folder(const std::string& candidate, const Installation& installation) {
  const std::size_t close = candidate.find('}');
  if (!candidate.starts_with('{') || close == std::string::npos) return {{}, candidate};
  const std::string name = candidate.substr(1, close - 1);
  const std::string rest = candidate.substr(close + (candidate[close + 1] == '/' ? 2 : 1));
  if (name == "site") return {{installation.site}, rest};
  if (name == "path") return {installation.package_folders, rest};
  if (name == "prefix") return {{installation.prefix}, rest};
  if (name == "toolkit") return {installation.toolkit.empty() ? Strings() : Strings{installation.toolkit}, rest};
  if (!name.starts_with("env:")) return {{}, candidate};
  const Scenario& scenario = installation.scenario;
  Strings folders = words(path_in_variable(scenario, name.substr(4)), scenario.os == Os::windows ? ";" : ":");
  for (std::string& folder : folders) folder = path_in(installation.scenario.working_folder, folder);
  return {folders, rest};
}

// Through the inventory, so that a folder may be inside a jar.
Strings matches_in(FileInventory& inventory, const std::string& folder, const std::string& pattern) {
  if (!mentions(folder, "!/")) return inventory.files().glob(folder, pattern);
  Strings found;
  for (const std::string& name : inventory.list(folder)) {
    if (glob_matches(pattern, name)) found.push_back(path_in(folder, name));
  }
  return found;
}

// The endings under which this Python looks for an extension module.
Strings with_module_endings(const std::string& pattern, const Installation& installation) {
  const std::string& abi = installation.python_abi;
  if (!pattern.ends_with("{ext}")) return {pattern};
  const std::string stem = replaced(pattern, "{ext}", "");
  if (installation.scenario.os == Os::windows)
    return {stem + ".cp" + (abi.empty() ? "3*" : abi) + "-win_amd64.pyd", stem + ".pyd"};
  if (abi.empty()) return {stem + ".*so"};
  return {stem + ".cpython-" + abi + "-*.so", stem + ".cpython-" + abi + "m-*.so", stem + ".abi3.so", stem + ".so"};
}

Strings candidates_for(FileInventory& inventory, const Strings& patterns, const Installation& installation) {
  // Python tries every pattern in one folder of sys.path before it goes on to the next.
  std::map<std::size_t, Strings> by_depth;
  std::string expected;
  for (const std::string& pattern : patterns) {
    const auto [folders, rest] = split_at_folder(pattern, installation);
    const bool walks_path = pattern.starts_with("{path}");
    if (!pattern.starts_with('{')) by_depth[installation.package_folders.size()].push_back(rest);
    for (std::size_t i = 0; i < folders.size(); ++i) {
      const std::size_t last_depth = by_depth.empty() ? 0 : by_depth.rbegin()->first;
      const Strings found = matches_in(inventory, folders[i], rest);
      if (!found.empty()) append(by_depth[walks_path ? i : last_depth], found);
    }
    if (pattern.starts_with("{site}") && expected.empty()) expected = path_in(installation.site, rest);
  }
  Strings candidates;
  for (const auto& [depth, found] : by_depth) append(candidates, found);
  // One of the framework's own files is gone: the failure should name it.
  if (candidates.empty() && !expected.empty()) candidates.push_back(expected);
  return candidates;
}

// One set of groups for each step that the rule stands for.
std::vector<Strings> repetitions(FileSystem& files, const LoadRule& rule, const Installation& installation,
                                 Variables& sources) {
  if (!rule.if_file.empty() && files.glob(installation.site, rule.if_file).empty()) return {};
  std::vector<Strings> each = rule.items.empty() && rule.each_file.empty() ? std::vector<Strings>(1) : rule.items;
  Strings paths = rule.each_file.empty() ? Strings() : files.glob(installation.site, rule.each_file);
  sort_by(paths, lowered);  // As NTFS lists them.
  for (const std::string& path : paths) each.push_back({"", name_of(path)});
  if (rule.source_file.empty()) return each;
  std::string& source = sources[rule.source_file + "\n" + join(rule.source_lines, "\n")];
  for (const std::string& path : source.empty() ? files.glob(installation.site, rule.source_file) : Strings()) {
    const std::string& text = files.shared_text(path);
    source += rule.source_lines.empty() ? text : lines_with(text, rule.source_lines);
  }
  if (!rule.if_source.empty() && !rule.if_source.occurs_in(source)) return {};
  return rule.each.empty() ? each : rule.each.all_in(source);
}

Variables placeholders_for(const Build& build, const Catalog& catalog, bool is_windows) {
  Variables values = build.cuda ? cuda_placeholders(catalog, build.cuda->version) : Variables();
  if (build.cudnn) values["cudnn"] = build.cudnn->version.first(1).str();
  if (!is_windows) return values;
  for (const Component& component : catalog.components) {
    if (const std::string suffix = value_of(values, "so:" + component.id); !suffix.empty())
      values["dll:" + component.id] = dll_name_of(component.files.front() + ".so." + suffix, catalog);
  }
  return values;
}

}  // namespace

std::vector<LoadStep> load_steps(FileInventory& inventory, const Framework& framework,
                                 const Installation& installation) {
  const Build& build = installation.build;
  const bool is_windows = inventory.windows() != nullptr;
  Variables values = placeholders_for(build, inventory.catalog(), is_windows);
  std::vector<LoadStep> steps;
  const Version newest = {999};  // A release that cannot be read is taken for a recent one.
  Variables sources;
  int chain = 0;
  for (const LoadRule& rule : is_windows ? framework.windows_loads : framework.loads) {
    ++chain;
    if (!rule.versions.holds(Version::parse_prefix(build.release).value_or(newest))) continue;
    for (const Strings& groups : repetitions(inventory.files(), rule, installation, sources)) {
      for (std::size_t i = 1; i < groups.size(); ++i) values[std::to_string(i)] = groups[i];
      Strings patterns;
      for (const std::string& candidate : rule.step.candidates) {
        // Twice, since an item may itself name a placeholder.
        for (const std::string& pattern : with_module_endings(fill_in(candidate, values), installation)) {
          if (is_complete(pattern, values)) patterns.push_back(fill_in(pattern, values));
        }
      }
      LoadStep& step = steps.emplace_back(rule.step);
      step.candidates =
          step.search == DllSearch::pathfinder
              ? pathfinder_candidates(inventory, installation.package_folders, installation.scenario, patterns)
              : candidates_for(inventory, patterns, installation);
      step.purpose = fill_in(step.purpose, values);
      if (rule.stops_at_failure) step.chain = chain;
    }
  }
  return steps;
}

}  // namespace gpuvet
