// Actions as one line for the prompt of cmd.exe.
//
// Double quotes protect everything but % and a quote itself. A word with one of those is written with a caret before
// each special character, its enclosing quotes included, so that only the program sees them as quotes.

#include <map>

#include "render/windows_shells.h"
#include "util/format.h"

namespace gpuvet {
namespace {

// `expanded` stands before `text`, and cmd is to expand the variables in it.
std::string cmd_quoted(const std::string& expanded, const std::string& text) {
  if (text.find_first_of("%\"") == std::string::npos) return '"' + expanded + text + '"';
  return "^\"" + expanded + escaped_for(Shell::cmd, text) + "^\"";
}

std::string home_of(const Word& word) {
  return word.form == Word::Form::in_home ? variable_in(Shell::cmd, "USERPROFILE") + "\\" : "";
}

std::string cmd_argument(const Word& word) {
  if (word.form == Word::Form::literal && is_bare_on_windows(word.text)) return word.text;
  return cmd_quoted(home_of(word), escaped_for_c_runtime(word.text + (word.form == Word::Form::prefix ? "*" : "")));
}

// A path that cmd itself reads needs real quotes. They are closed around each %, and so become part of any name.
std::string cmd_path(const Word& word) {
  if (word.form == Word::Form::literal && is_bare_on_windows(word.text)) return word.text;
  return '"' + home_of(word) + replaced(word.text, "%", "\"%\"") + '"';
}

// findstr has no alternatives inside one expression.
std::string findstr_for(const std::string& expression) {
  std::string filter = " | findstr /i /r";
  for (const std::string& each : split(expression, "|")) filter += " /c:" + cmd_quoted("", each);
  return expression.find_first_of("(+?{") == std::string::npos ? filter : "";
}

class CmdSteps {
 public:
  [[nodiscard]] std::string line() const {
    if (!is_possible_) return "";
    Strings steps = steps_;
    for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
      // Unsetting a variable that is not set counts as a failure, and `cd .` always succeeds.
      if (contains(unsetting_, i)) steps[i] = formatted("({} || cd .)", steps[i]);
    }
    return join(steps, " && ");
  }

  void add(const RunProgram& action) {
    Strings words;
    for (const Word& word : action.words) words.push_back(words.empty() ? cmd_path(word) : cmd_argument(word));
    steps_.push_back(join(words, " ") + (action.only_lines_with.empty() ? "" : findstr_for(action.only_lines_with)));
  }

  void add(const SetVariables& action) {
    for (const std::string& name : action.unset) {
      unsetting_.push_back(steps_.size());
      steps_.push_back(formatted("set \"{}=\"", name));
    }
    for (const auto& [name, value] : action.values)
      steps_.push_back("set " + cmd_quoted(name + "=" + home_of(value), value.text));
  }

  // cmd expands the whole line before it runs any of it, so each step names the earlier steps' folders again.
  void add(const PrependFolder& action) {
    Strings& folders = prepended_[action.variable];
    const bool follows_another = !folders.empty() && mentions(steps_.back(), formatted(";%{}%", action.variable));
    if (follows_another) steps_.pop_back();
    folders.insert(folders.begin(), action.folder);
    const std::string list = join(folders, ";");
    // The old value needs real quotes, and between those nothing keeps two % from enclosing a variable's name.
    if (std::count(list.begin(), list.end(), '%') > 1) is_possible_ = false;
    const std::string longer = formatted("set \"{0}={1};%{0}%\"", action.variable, list);
    steps_.push_back(lowered(action.variable) == "path"
                         ? longer
                         : formatted("(if defined {0} ({1}) else set \"{0}={2}\")", action.variable, longer, list));
  }

  // A copy, since Windows lets few users make a symbolic link.
  void add(const Link& link) {
    add_once(steps_, formatted("(if not exist {0} mkdir {0})", cmd_path(windows_folder_of(link.path))));
    steps_.push_back(formatted("copy /y {} {}", cmd_path(link.target), cmd_path(link.path)));
  }

 private:
  Strings steps_;
  std::vector<std::size_t> unsetting_;
  std::map<std::string, Strings> prepended_;
  bool is_possible_ = true;
};

}  // namespace

std::string cmd_command(const std::vector<WindowsAction>& actions) {
  CmdSteps steps;
  for (const WindowsAction& action : actions) std::visit([&](const auto& each) { steps.add(each); }, action);
  return steps.line();
}

}  // namespace gpuvet
