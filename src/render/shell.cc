#include "render/shell.h"

#include "render/windows_shells.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

std::string posix_word(const Word& word) {
  if (word.form == Word::Form::in_home) return "~/" + shell_quoted(word.text);
  return shell_quoted(word.text) + (word.form == Word::Form::prefix ? "*" : "");
}

class PosixSteps {
 public:
  [[nodiscard]] std::string line() const { return join(steps_, " && "); }

  void operator()(const PackageAction& action) { steps_.push_back(shell_line(action.words())); }

  void operator()(const RunProgram& action) {
    Strings words;
    if (action.as_root) words.emplace_back("sudo");
    for (const Word& word : action.words) words.push_back(posix_word(word));
    if (!action.only_lines_with.empty()) words.push_back("| grep -iE " + shell_quoted(action.only_lines_with));
    steps_.push_back(join(words, " "));
  }

  void operator()(const SetVariables& action) {
    Strings parts;
    if (!action.unset.empty()) parts.push_back("unset " + join(action.unset, " "));
    if (!action.values.empty()) parts.emplace_back("export");
    for (const auto& [name, value] : action.values) parts.back() += formatted(" {}={}", name, posix_word(value));
    steps_.push_back(join(parts, "; "));
  }

  void operator()(const PrependFolder& action) {
    steps_.push_back(formatted("export {0}={1}${{{0}:+:${0}}}", action.variable, shell_quoted(action.folder)));
  }

  void operator()(const Link& link) {
    add_once(steps_, shell_line({"mkdir", "-p", folder_of(link.path)}));
    steps_.push_back(shell_line({"ln", "-sf", link.target, link.path}));
  }

  void operator()(const ShellText& action) { steps_.push_back(action.text); }

 private:
  Strings steps_;
};

}  // namespace

std::string command_in(Shell shell, const Actions& actions) {
  const auto* text = actions.size() == 1 ? std::get_if<ShellText>(actions.data()) : nullptr;
  if (text != nullptr && text->shell == shell) return text->text;
  if (shell == Shell::powershell) return powershell_command(windows_actions(actions));
  if (shell == Shell::cmd) return cmd_command(windows_actions(actions));
  PosixSteps steps;
  for (const Action& action : actions) std::visit(steps, action);
  return steps.line();
}

}  // namespace gpuvet
