#pragma once

// What a fix asks the user to do, as data. Rules and fixes never write shell syntax: render/shell.h spells actions for
// the reader, and src/apply carries some of them out.

#include <variant>

#include "util/shells.h"

namespace gpuvet {

enum class Installer { pip, uv, conda };

/// One call of pip, uv or conda.
struct PackageAction {
  enum class Verb {
    install,
    install_again,  ///< Unpacks the packages, and touches nothing that they depend on.
    install_aside,  ///< Into `folder`, outside any environment.
    remove,
    add_pip
  };
  Verb verb = Verb::install;
  Installer installer = Installer::pip;
  std::string program;  ///< The Python to install for, or the conda to run.
  std::string folder;   ///< With conda, the environment; empty for the active one.
  Strings arguments;    ///< Requirements or names, and any options that choose an index.

  /// The program and its arguments, as they are passed to the system.
  [[nodiscard]] Strings words() const;
  bool operator==(const PackageAction&) const = default;
};

/// An argument or a value that only the user's shell can complete.
struct Word {
  enum class Form {
    literal,
    in_home,  ///< `text` is a path below the home folder.
    prefix    ///< It stands for all the paths that start with `text`.
  };
  // Implicit, since most words are literal.
  // NOLINTBEGIN(google-explicit-constructor)
  Word(std::string own_text, Form own_form = Form::literal) : text(std::move(own_text)), form(own_form) {}
  Word(const char* own_text) : text(own_text) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  Form form = Form::literal;
};

struct RunProgram {
  std::vector<Word> words;
  bool as_root = false;         ///< On Windows: in a terminal that is run as administrator.
  std::string only_lines_with;  ///< A regular expression that filters its output, whatever the case.
};

struct SetVariables {
  std::vector<std::pair<std::string, Word>> values;
  Strings unset;
};

/// Puts a folder first in a variable that lists some, whatever the variable holds when the action is taken.
struct PrependFolder {
  std::string variable;
  std::string folder;
};

/// A symbolic link. As an action it replaces any earlier one, and makes the folder if need be. On Windows a
/// copy of the file stands in for it.
struct Link {
  std::string path;
  std::string target;
};

/// A command that the catalog or a message gives, already written for a shell.
struct ShellText {
  std::string text;
  Shell shell = Shell::posix;
};

using Action = std::variant<PackageAction, RunProgram, SetVariables, PrependFolder, Link, ShellText>;
/// Each is taken only if the one before it succeeded.
using Actions = std::vector<Action>;

Actions run_program(std::vector<Word> words);
Actions run_as_root(std::vector<Word> words);
/// None for an empty text.
Actions shell_text(std::string text, Shell shell = Shell::posix);

}  // namespace gpuvet
