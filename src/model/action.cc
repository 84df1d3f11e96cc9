#include "model/action.h"

namespace gpuvet {
namespace {

using Verb = PackageAction::Verb;

Strings conda_words(const PackageAction& action) {
  const bool removes = action.verb == Verb::remove;
  Strings words = {action.program, removes ? "remove" : action.verb == Verb::install_aside ? "create" : "install"};
  if (!action.folder.empty()) append(words, {"-p", action.folder});
  append(words, removes ? Strings{"-y", "--force"} : Strings{"-c", "conda-forge", "-y"});
  if (action.verb == Verb::install_again) words.emplace_back("--no-deps");
  return words;
}

Strings pip_words(const PackageAction& action) {
  if (action.verb == Verb::add_pip) return {action.program, "-m", "ensurepip"};
  const bool is_uv = action.installer == Installer::uv;
  const char* verb = action.verb == Verb::remove ? "uninstall" : "install";
  Strings words =
      is_uv ? Strings{"uv", "pip", verb, "--python", action.program} : Strings{action.program, "-m", "pip", verb};
  if (action.verb == Verb::remove && !is_uv) words.emplace_back("-y");
  if (action.verb == Verb::install_again) append(words, {is_uv ? "--reinstall" : "--force-reinstall", "--no-deps"});
  // Otherwise they leave what is in the folder as it is, even if it is damaged.
  if (action.verb == Verb::install_aside)
    append(words, {is_uv ? "--reinstall" : "--upgrade", "--target", action.folder});
  return words;
}

}  // namespace

Strings PackageAction::words() const {
  Strings all = installer == Installer::conda ? conda_words(*this) : pip_words(*this);
  append(all, arguments);
  return all;
}

Actions run_program(std::vector<Word> words) { return {RunProgram{std::move(words)}}; }

Actions run_as_root(std::vector<Word> words) { return {RunProgram{std::move(words), true}}; }

Actions shell_text(std::string text, Shell shell) {
  return text.empty() ? Actions() : Actions{ShellText{std::move(text), shell}};
}

}  // namespace gpuvet
