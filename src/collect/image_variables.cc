#include "collect/image_variables.h"

#include "base/path.h"
#include "base/pattern.h"

namespace gpuvet {
namespace {

// The words of each command on a line, with their quotes.
std::vector<Strings> commands_in(const std::string& line) {
  std::vector<Strings> commands = {{""}};
  char quote = 0;
  int braces = 0;
  for (const char c : line) {
    std::string& word = commands.back().back();
    const bool is_bare = quote == 0 && braces == 0;
    if (is_bare && c == '#' && word.empty()) break;
    if (is_bare && c == ';') {
      commands.push_back({""});
    } else if (is_bare && mentions(" \t\r", {&c, 1})) {
      commands.back().emplace_back();
    } else if (is_bare && mentions("&|<>", {&c, 1})) {
      append(commands.back(), Strings{{c}, ""});
    } else {
      if (quote != '\'' && c == '{' && word.ends_with('$')) ++braces;
      if (braces > 0 && c == '}') --braces;
      if (braces == 0 && (c == '"' || c == '\'') && (quote == 0 || quote == c)) quote = quote == 0 ? c : '\0';
      word += c;
    }
  }
  for (Strings& command : commands) std::erase(command, "");
  std::erase(commands, Strings());
  return commands;
}

// Takes $NAME, ${NAME}, ${NAME:-other} and ${NAME:+other}; nothing for a value that needs more of a shell.
std::optional<std::string> expanded(std::string text, const Variables& variables) {
  static const Pattern innermost(R"(\$(?:(\w+)|\{(\w+)(?::?([-+=])([^${}]*))?\}))");
  constexpr std::size_t longest = 64U << 10U;
  constexpr int most_references = 64;
  static const Pattern literal(R"(^'([^']*)'$)");
  // Commands, escapes, home folders, and quotes that change what $ or another quote means.
  static const Pattern beyond_us(R"([`\\]|(^|:)~|'.*["$]|["$].*')");
  if (std::optional<std::string> value = literal.capture(text)) return value;
  if (beyond_us.occurs_in(text)) return std::nullopt;
  for (int left = most_references; left > 0 && text.size() < longest; --left) {
    const std::vector<Pattern::Match> found = innermost.locate_in(text, 1);
    if (found.empty() && mentions(text, "$")) break;
    if (found.empty()) return replaced(replaced(text, "\"", ""), "'", "");
    const Strings& groups = found.front().groups;
    std::string value = value_of(variables, groups[1] + groups[2]);
    if (!groups[3].empty() && value.empty() == (groups[3] != "+")) value = groups[4];
    text.replace(found.front().offset, groups[0].size(), value);
  }
  return std::nullopt;
}

// False if it is more than assignments, `export` or `unset`.
bool carry_out(const Strings& command, Variables& variables) {
  static const Pattern assignment(R"(^(\w+)=(.*)$)");
  static const Pattern name(R"(^\w+$)");
  const bool unsets = command.front() == "unset";
  const bool takes_names = unsets || command.front() == "export";
  for (const std::string& word : Strings(command.begin() + (takes_names ? 1 : 0), command.end())) {
    if (takes_names && name.occurs_in(word)) {
      if (unsets) variables.erase(word);
      continue;
    }
    const std::optional<Strings> parts = assignment.first_in(word);
    const std::optional<std::string> value = parts ? expanded(parts->at(2), variables) : std::nullopt;
    if (!value) return false;
    variables[parts->at(1)] = *value;
  }
  return true;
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

}  // namespace gpuvet
