#pragma once

// Messages are written for the command line: "name it, as in: --gpu a100". The reader of the web page has fields
// instead, and the caller of an MCP tool has arguments. This puts their names into the messages.

#include <functional>

#include "model/advice.h"
#include "model/fit.h"
#include "model/plan.h"

namespace gpuvet {

/// An option that messages name.
struct OptionName {
  std::string flag;
  std::string argument;  ///< In data/mcp.toml. Empty if no tool has it.
  std::string field;     ///< Its label in web/pages. Empty if no page has it.
};

/// How the reader gives the option, with `value` unless that is empty. The result is empty if the reader cannot.
using OptionSpelling = std::function<std::string(const OptionName& option, const std::string& value)>;

/// Commands such as `gpuvet check --root FILE` or `docker run --env` stay as they are, and so do quotes of the input.
void rename_options(std::string& message, const OptionSpelling& spell);
void rename_options(Report& report, const OptionSpelling& spell);
void rename_options(Advice& advice, const OptionSpelling& spell);
void rename_options(Plan& plan, const OptionSpelling& spell);
void rename_options(Fit& fit, const OptionSpelling& spell);

}  // namespace gpuvet
