#include "model/shell_text.h"

#include "util/pattern.h"

namespace gpuvet {
namespace {

std::string without_quotes(const std::string& word) {
  static const Pattern part(R"re("([^"]*)"|'([^']*)'|([^"']+))re");
  std::string text;
  for (const std::string_view each : part.groups_in(word)) text += each;
  return text;
}

std::optional<Action> plain_action_of(const Strings& words) {
  if (words.empty() || mentions(words.front(), "=")) return std::nullopt;
  const Strings rest(words.begin() + 1, words.end());
  if (words.front() == "unset") return SetVariables{.unset = rest};
  if (words.front() != "export") return RunProgram{{words.begin(), words.end()}};
  SetVariables variables;
  for (const std::string& word : rest) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) return std::nullopt;
    variables.values.emplace_back(word.substr(0, equals), word.substr(equals + 1));
  }
  return variables;
}

}  // namespace

Actions plain_actions_of(std::string_view command) {
  static const Pattern token(R"re((&&|(?:[\w\-+=/.,:@*\\]|"[^"$`\\]*"|'[^']*')+))re");
  if (!trimmed(token.removed_from(command)).empty()) return {};
  std::vector<Strings> steps(1);
  for (const std::string_view word : token.groups_in(command)) {
    if (word == "&&") {
      steps.emplace_back();
    } else {
      steps.back().push_back(without_quotes(std::string(word)));
    }
  }
  Actions actions;
  for (const Strings& step : steps) {
    const std::optional<Action> action = plain_action_of(step);
    if (!action) return {};
    actions.push_back(*action);
  }
  return actions;
}

}  // namespace gpuvet
