#pragma once

#include <chrono>
#include <string>

#include "base/text.h"

namespace gpuvet {

struct ChildResult {
  enum class Ending { exited, crashed, timed_out, not_started };
  Ending ending = Ending::not_started;
  std::string output;  ///< Standard output, as far as the child got.
};

/// Runs `command` with an empty environment and no input, and kills it after `limit`.
ChildResult run_child(const Strings& command, std::chrono::milliseconds limit);

/// Runs `command`, found on PATH, with this process's variables and input, and its output on standard error.
/// Ctrl-C stops only the child. Returns whether it succeeded; throws Error if it cannot be started.
bool run_in_foreground(const Strings& command);

/// Becomes `command`, with NAME=VALUE `variables`. Returns errno if that fails.
int become(const Strings& command, const Strings& variables);

}  // namespace gpuvet
