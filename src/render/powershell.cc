// Actions as one line that Windows PowerShell 5.1 and PowerShell 7 read alike.

#include "render/windows_shells.h"
#include "util/format.h"

namespace gpuvet {
namespace {

// Double quotes, so that a variable can stand in for a secret or a user's name.
std::string powershell_string(const Word& word) {
  const std::string home = word.form == Word::Form::in_home ? variable_in(Shell::powershell, "USERPROFILE") + "\\" : "";
  return '"' + home + escaped_for(Shell::powershell, word.text) + (word.form == Word::Form::prefix ? "*\"" : "\"");
}

class PowerShellSteps {
 public:
  // 5.1 has no &&. The tests nest, because a skipped `if` counts as a success.
  [[nodiscard]] std::string line() const {
    std::string line;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      line = line.empty()     ? step->text
             : step->can_fail ? formatted("{}; if ($?) {{ {} }}", step->text, line)
                              : formatted("{}; {}", step->text, line);
    }
    return needs_old_passing_ ? formatted("& {{ $PSNativeCommandArgumentPassing = \"Legacy\"; {} }}", line) : line;
  }

  void add(const RunProgram& action) {
    Strings words;
    for (const Word& word : action.words) words.push_back(argument(word));
    if (words.front() == "where") words.front() += ".exe";  // Otherwise it is Where-Object.
    if (words.front().starts_with('"')) words.front().insert(0, "& ");
    if (!action.only_lines_with.empty())
      words.push_back("| Select-String " + powershell_string(action.only_lines_with));
    steps_.push_back({join(words, " "), true});
  }

  void add(const SetVariables& action) {
    for (const std::string& name : action.unset) steps_.push_back({formatted("$env:{} = $null", name)});
    for (const auto& [name, value] : action.values)
      steps_.push_back({formatted("$env:{} = {}", name, powershell_string(value))});
  }

  void add(const PrependFolder& action) {
    const std::string list =
        formatted("\"{};$env:{}\"", escaped_for(Shell::powershell, action.folder), action.variable);
    const bool is_always_set = lowered(action.variable) == "path";
    steps_.push_back({formatted("$env:{} = {}{}", action.variable, list, is_always_set ? "" : ".TrimEnd(\";\")")});
  }

  // A copy, since Windows lets few users make a symbolic link.
  void add(const Link& link) {
    add_once(steps_, {formatted("$null = New-Item -ItemType Directory -Force -Path {}",
                                powershell_string(windows_folder_of(link.path))),
                      true});
    steps_.push_back({formatted("Copy-Item -Force -LiteralPath {} -Destination {}", powershell_string(link.target),
                                powershell_string(link.path)),
                      true});
  }

 private:
  struct Statement {
    std::string text;
    bool can_fail = false;
    bool operator==(const Statement&) const = default;
  };

  // 5.1 drops an empty argument and the quotes inside one, so these are escaped for the program's C runtime. From 7.3
  // on PowerShell does that itself, unless it is told to behave as before.
  std::string argument(Word word) {
    if (word.form == Word::Form::literal && is_bare_on_windows(word.text)) return word.text;
    if (word.form == Word::Form::literal && (word.text.empty() || mentions(word.text, "\""))) {
      needs_old_passing_ = true;
      word.text = word.text.empty() ? "\"\"" : escaped_for_c_runtime(word.text);
    }
    return powershell_string(word);
  }

  std::vector<Statement> steps_;
  bool needs_old_passing_ = false;
};

}  // namespace

std::string powershell_command(const std::vector<WindowsAction>& actions) {
  PowerShellSteps steps;
  for (const WindowsAction& action : actions) std::visit([&](const auto& each) { steps.add(each); }, action);
  return steps.line();
}

}  // namespace gpuvet
