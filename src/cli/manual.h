#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "util/text.h"

namespace gpuvet {

/// An option or a positional argument.
struct Parameter {
  Strings names;      ///< With their dashes. A positional has none.
  std::string value;  ///< What to give it, such as DIR. A flag has none.
  std::string description;
  Strings choices;  ///< The values that it takes, if there are only a few.
  bool required = false;
  bool repeats = false;
};

/// The program or one of its commands, as the parser knows it.
struct Usage {
  std::string name;
  std::string description;
  bool starts_a_program = false;  ///< Its last arguments are a command line.
  std::vector<Parameter> positionals;
  std::vector<Parameter> options;
  std::vector<Usage> commands;
};

/// The build calls the program with this, so that the man page, the manual and the completions follow the parser.
constexpr std::string_view manual_argument = "--write-manual";

/// `kind` is man, markdown, bash, zsh or fish.
int print_manual(const std::string& kind, const Usage& program);

}  // namespace gpuvet
