#pragma once

// For command_line.cc alone, so that CLI11 is compiled once.
#include <CLI/CLI.hpp>

#include "cli/manual.h"

namespace gpuvet {

inline Usage describe(const CLI::App& app) {
  Usage usage{.name = app.get_name(), .description = app.get_description(), .footer = app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    Parameter parameter{.description = option->get_description(),
                        .required = option->get_required(),
                        .repeats = option->get_expected_max() > 1};
    for (const std::string& name : option->get_snames()) parameter.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) parameter.names.push_back("--" + name);
    if (parameter.names.empty()) {
      parameter.value = option->get_name();
    } else if (option->get_expected_min() > 0) {
      parameter.value = option->get_type_name();
    }
    (parameter.names.empty() ? usage.positionals : usage.options).push_back(std::move(parameter));
  }
  for (const CLI::App* command : app.get_subcommands({})) usage.commands.push_back(describe(*command));
  return usage;
}

}  // namespace gpuvet
