#include "collect/image_variables.h"

#include "util/path.h"
#include "util/pattern.h"
#include "util/shell_words.h"

namespace gpuvet {
namespace {

// False if it is more than assignments, `export` or `unset`.
bool carry_out(const Strings& command, Variables& variables) {
  static const Pattern assignment(R"(^(\w+)=(.*)$)");
  static const Pattern name(R"(^\w+$)");
  const bool unsets = command.front() == "unset";
  const bool takes_names = unsets || command.front() == "export";
  bool is_followed = true;
  for (const std::string& word : Strings(command.begin() + (takes_names ? 1 : 0), command.end())) {
    if (takes_names && name.occurs_in(word)) {
      if (unsets) variables.erase(word);
      continue;
    }
    const std::optional<Strings> parts = assignment.first_in(word);
    if (!parts) return false;
    if (const std::optional<std::string> value = assigned_value(parts->at(2), variables)) {
      variables[parts->at(1)] = *value;
    } else {
      is_followed = false;
    }
  }
  return is_followed;
}

}  // namespace

ImageVariables variables_of_image(FileSystem& files) {
  ImageVariables image = {{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}}};
  // The other scripts there are Apptainer's own, and full of conditions.
  for (const char* name : {"10-docker2singularity.sh", "10-docker.sh", "90-environment.sh", "91-environment.sh"}) {
    const std::string& script = files.shared_text(path_in("/.singularity.d/env", name));
    for (const std::string& line : lines(replaced(script, "\\\n", ""))) {
      for (const Strings& command : commands_in(line)) {
        if (!carry_out(command, image.variables)) add_once(image.unread, name);
      }
    }
  }
  if (!files.exists("/.singularity.d")) image.variables["HOME"] = "/root";
  return image;
}

Variables variables_of_image(FileSystem& files, const ImageConfiguration& configuration) {
  Variables variables = variables_of_image(files).variables;
  if (configuration.home) variables["HOME"] = *configuration.home;
  for (const std::string& assignment : configuration.variables) {
    if (const std::size_t equals = assignment.find('='); equals != std::string::npos)
      variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return variables;
}

}  // namespace gpuvet
