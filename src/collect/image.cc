#include "collect/image.h"

#include "base/format.h"
#include "base/path.h"

namespace gpuvet {
namespace {

// Takes $NAME, ${NAME}, ${NAME:-other} and ${NAME:+other}; nothing for a value that has to be run.
std::optional<std::string> expanded(std::string text, const Variables& variables) {
  static const Pattern innermost(R"(\$(?:(\w+)|\{(\w+)(?::?([-+=])([^${}]*))?\}))");
  constexpr std::size_t longest = 64U << 10U;
  constexpr int most_references = 64;
  if (text.starts_with('\'') && text.ends_with('\'')) return replaced(text, "'", "");
  if (text.find_first_of("`(;&|") != std::string::npos) return std::nullopt;
  for (int left = most_references; left > 0 && text.size() < longest; --left) {
    const std::vector<Pattern::Match> found = innermost.locate_in(text, 1);
    if (found.empty()) return replaced(replaced(text, "\"", ""), "'", "");
    const Strings& groups = found.front().groups;
    std::string value = value_of(variables, groups[1] + groups[2]);
    if (!groups[3].empty() && value.empty() == (groups[3] != "+")) value = groups[4];
    text.replace(found.front().offset, groups[0].size(), value);
  }
  return std::nullopt;
}

}  // namespace

Variables variables_of_image(FileSystem& files) {
  static const Pattern assignment(R"(^\s*(?:export\s+)?(\w+)=(.*?)(?:\s+#.*)?\s*$)");
  Variables variables = {{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}};
  // The other scripts there are Apptainer's own, and full of conditions.
  for (const char* name : {"10-docker2singularity.sh", "10-docker.sh", "90-environment.sh", "91-environment.sh"}) {
    for (const std::string& line : lines(files.read_text(path_in("/.singularity.d/env", name)).value_or(""))) {
      const std::optional<Strings> parts = assignment.first_in(line);
      if (const auto value = parts ? expanded(parts->at(2), variables) : std::nullopt) variables[parts->at(1)] = *value;
    }
  }
  if (!files.exists("/.singularity.d")) variables["HOME"] = "/root";
  return variables;
}

std::vector<Python> pythons_of_image(DiskInventory& inventory, const Scenario& scenario) {
  std::vector<Python> pythons;
  for (const std::string& pattern : inventory.catalog().places.image_environments) {
    Strings prefixes = inventory.files().glob("/", pattern);
    std::sort(prefixes.begin(), prefixes.end());
    for (const std::string& prefix : prefixes) {
      if (std::optional<Python> python = python_in(inventory.files(), prefix, scenario)) pythons.push_back(*python);
    }
  }
  return pythons;
}

void describe_image(DiskInventory& inventory, const Scenario& scenario, Target& target) {
  const SystemSearch& system = inventory.system();
  target.is_image = true;
  target.description += ", in an image";
  if (!system.glibc && !inventory.files().glob("/lib", "ld-musl-*").empty())
    target.unknowns.push_back({"the image is built on musl, and NVIDIA's libraries need glibc", "", true});
  if (!system.is_image) return;
  if (!scenario.variables.contains("LD_LIBRARY_PATH")) {
    target.unknowns.push_back({"the image's own variables, which are not among its files",
                               "if it sets LD_LIBRARY_PATH or PATH, give them with --env NAME=VALUE"});
  }
  const std::string& compat = inventory.catalog().places.image_compat;
  if (system.compat_folder.empty() && inventory.files().exists(path_in(compat, "libcuda.so.1")) &&
      !mentions(value_of(scenario.variables, "LD_LIBRARY_PATH"), "compat")) {
    target.unknowns.push_back(
        {formatted("whether the runtime turns on {}, as NVIDIA's Container Toolkit does on an older driver", compat),
         formatted("to judge that, add --env LD_LIBRARY_PATH={}", compat)});
  }
}

}  // namespace gpuvet
