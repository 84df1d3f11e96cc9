#include "catalog/references.h"

#include <numeric>
#include <utility>

#include "catalog/gpu_names.h"
#include "util/format.h"

namespace gpuvet {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i)
      diagonal =
          std::exchange(costs[i], std::min({costs[i] + 1, costs[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)}));
  }
  return costs.back();
}

[[noreturn]] void fail_with_nearest(const Row& row, std::string_view key, const std::string& name, const char* kind,
                                    Strings known) {
  constexpr std::size_t longest_compared = 100;
  const std::string typed = lowered(name.substr(0, longest_compared));
  sort_by(known, [&](const std::string& each) {
    return std::pair(edit_distance(typed, lowered(each)), !lowered(each).starts_with(typed));
  });
  row.fail(key, formatted("{}is no known {}. The nearest is '{}'",
                          key == name ? "" : formatted("names '{}', which ", name), kind, known.front()));
}

Strings listed_in_names_file(const char* key) { return built_in_files("names.toml").front().parse()[key].texts(); }

const Component* component_spelt(const Catalog& catalog, const std::string& name) {
  if (const Component* exact = catalog.component(name)) return exact;
  return find_first(catalog.components, [&](const Component& each) {
    return lowered(name) == lowered(each.id) || lowered(name) == lowered(each.name);
  });
}

Strings component_ids(const Catalog& catalog) {
  Strings ids;
  for (const Component& each : catalog.components) ids.push_back(each.id);
  return ids;
}

}  // namespace

std::string framework_id(const Row& row, std::string_view key, const std::string& name) {
  const Catalog* catalog = row.referred_catalog();
  if (catalog == nullptr || catalog->framework(name) != nullptr) return name;
  Strings known;
  for (const Framework& each : catalog->frameworks) {
    const Strings spellings = {lowered(each.id), lowered(each.name), lowered(each.module)};
    if (!name.empty() && (contains(spellings, lowered(name)) || matches_any(each.packages, canonical_name(name))))
      return each.id;
    append(known, words(each.id + " " + each.module));
  }
  fail_with_nearest(row, key, name, "framework", known);
}

std::string component_id(const Row& row, std::string_view key, const std::string& name) {
  const Catalog* catalog = row.referred_catalog();
  if (catalog == nullptr) return name;
  if (const Component* component = component_spelt(*catalog, name)) return component->id;
  fail_with_nearest(row, key, name, "component", component_ids(*catalog));
}

std::string version_subject(const Row& row, std::string_view key, const std::string& name) {
  const Catalog* catalog = row.referred_catalog();
  if (catalog == nullptr) return name;
  Strings known = {"framework", "cuda", "built_cudnn", "driver", "gpu"};
  if (contains(known, lowered(name))) return lowered(name);
  if (const Component* component = component_spelt(*catalog, name)) return component->id;
  if (name.starts_with("lib")) {
    require_library_file(row, key, name);
    return name;
  }
  for (const Framework& each : catalog->frameworks) {
    if (key == name && (lowered(name) == each.id || name == each.module))
      row.fail(name, formatted("is a framework. Write framework = \"{}\" in the row, and its range as when.framework",
                               each.id));
  }
  append(known, component_ids(*catalog));
  fail_with_nearest(row, key, name, "component or part of the stack", known);
}

std::string with_subject_ids(const Row& row, std::string_view key, std::string text) {
  static const Pattern placeholder(R"((?:^|[^$])\{([A-Za-z]\w+)\})");
  if (row.referred_catalog() == nullptr) return text;
  for (const Strings& found : placeholder.all_in(text)) {
    if (found[1] != "name")
      text = replaced(text, "{" + found[1] + "}", "{" + version_subject(row, key, found[1]) + "}");
  }
  return text;
}

void require_library_file(const Row& row, std::string_view key, const std::string& name) {
  const Catalog* catalog = row.referred_catalog();
  if (catalog == nullptr || (!mentions(name, ".so") && catalog->component_of_file(name + ".so") != nullptr)) return;
  Strings known;
  for (const Component& each : catalog->components) append(known, each.files);
  fail_with_nearest(row, key, name, "file of a component", known);
}

void require_gpu(const Row& row, std::string_view key, const std::string& name) {
  const Catalog* catalog = row.referred_catalog();
  if (catalog == nullptr || can_describe_a_gpu(*catalog, name)) return;
  Strings known;
  for (const auto& [model_words, spelling] : catalog->gpu_spellings) append(known, {spelling.name, model_words});
  fail_with_nearest(row, key, name, "GPU", known);
}

void require_operation(const Row& row, std::string_view key, const std::string& pattern) {
  if (row.referred_catalog() == nullptr) return;
  const Strings known = listed_in_names_file("operations");
  if (!any(known, [&](const std::string& name) { return glob_matches(pattern, name); }))
    fail_with_nearest(row, key, pattern, "operation of probe", known);
}

void require_rule(const Row& row, std::string_view key, const std::string& name) {
  if (row.referred_catalog() == nullptr) return;
  Strings known;
  for (const Rule& rule : rule_table) known.emplace_back(rule.id);
  for (const KnownIssue& each : row.referred_catalog()->known_issues) known.push_back(each.id);
  require_one_of(row, key, name, "rule", known);
}

void require_placeholders(const Row& row, std::string_view key, const std::string& text, const Strings& own) {
  static const Pattern placeholder(R"(\{([^{}]*)\})");
  if (row.referred_catalog() == nullptr) return;
  Strings known = {"cuda", "cuda_tag", "cuda_version", "old_suffix"};
  append(known, own);
  for (const Component& each : row.referred_catalog()->components) {
    if (!each.sonames.empty()) known.push_back("so:" + each.id);
  }
  for (const Strings& found : placeholder.all_in(text)) {
    if (!matches_any(known, found[1])) fail_with_nearest(row, key, found[1], "placeholder", known);
  }
}

void require_one_of(const Row& row, std::string_view key, const std::string& name, const char* kind,
                    const Strings& known) {
  if (row.referred_catalog() != nullptr && !matches_any(known, name)) fail_with_nearest(row, key, name, kind, known);
}

}  // namespace gpuvet
