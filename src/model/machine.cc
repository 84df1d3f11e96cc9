#include "model/machine.h"

#include "util/path.h"

namespace gpuvet {

std::string from_windows(std::string_view text) { return replaced(replaced(trimmed(text), "\"", ""), "\\", "/"); }

std::string path_in_variable(const Scenario& scenario, const std::string& name) {
  const std::string value = value_of(scenario.variables, name);
  return scenario.os == Os::windows ? from_windows(value) : value;
}

Strings folders_on_windows_path(const Scenario& scenario) {
  Strings folders;
  for (const std::string& entry : words(value_of(scenario.variables, "PATH"), ";"))
    add_once(folders, normalized(path_in(scenario.working_folder, from_windows(entry))));
  return folders;
}

}  // namespace gpuvet
