#include "project/build_stage.h"

#include <set>

#include "util/path.h"
#include "util/shell_words.h"

namespace gpuvet {

Variables BuildStage::all_variables() const {
  Variables all = variables;
  all.insert(arguments.begin(), arguments.end());
  return all;
}

std::optional<std::string> BuildStage::source_of(const std::string& path, FileSystem& files) const {
  const std::string wanted = rooted(path_in(folder, path));
  for (std::size_t i = copies.size(); i-- > 0;) {
    const auto& [destination, source] = copies[i];
    if (source.empty() && glob_matches(destination, wanted)) break;
    if (source.empty() || !is_inside(wanted, destination)) continue;
    const std::string found = normalized(source + "/" + wanted.substr(destination.size()));
    if (files.is_file(found)) return found;
  }
  return std::nullopt;
}

void BuildStage::overwrite(const std::string& path, const std::optional<std::string>& source) {
  if (!copies.empty()) copies.emplace_back(rooted(path_in(folder, path)), source.value_or(""));
}

void BuildStage::add_packages_of(const Lock& other) {
  std::set<std::string> names;
  for (const LockedPackage& package : other.packages) names.insert(package.name);
  std::erase_if(lock.packages, [&](const LockedPackage& each) { return names.contains(each.name); });
  append(lock.packages, other.packages);
  for (const NotChecked& item : other.not_checked) {
    if (item.decisive) add_once(lock.not_checked, item);
  }
  if (other.python) lock.python = other.python;
}

std::string expanded(const std::string& word, const Variables& variables) {
  return assigned_value(word, variables).value_or(unknown_value + word);
}

}  // namespace gpuvet
