#pragma once

#include <chrono>
#include <string>

#include "files/file.h"
#include "model/child_result.h"
#include "os/descriptor.h"
#include "util/text.h"

namespace gpuvet {

/// A child process without input, whose output is read line by line. It is killed with this object.
class Child {
 public:
  /// `variables` are NAME=VALUE. With `with_errors`, standard error joins the output.
  Child(const Strings& command, const Strings& variables, bool with_errors);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  using Clock = std::chrono::steady_clock;
  /// Nothing at the end of the output, or at the deadline.
  std::optional<std::string> read_line(Clock::time_point deadline);
  /// Waits until the deadline for it to end, then kills it; with `grace`, after asking it to stop.
  ChildResult::Ending end(Clock::time_point deadline, Clock::duration grace = {});
  /// "Segmentation fault" or "exit status 1", once it has ended.
  [[nodiscard]] const std::string& how_it_ended() const { return how_it_ended_; }
  [[nodiscard]] bool has_succeeded() const { return has_succeeded_; }

 private:
  struct Process;

  /// Empty at the end of the output, and nothing at the deadline.
  std::optional<std::string> read_some(Clock::time_point deadline);

  std::unique_ptr<Process> process_;  ///< Null if it did not start, or has ended.
  Descriptor output_;
  std::string unread_;
  std::string how_it_ended_;
  bool has_succeeded_ = false;
};

/// Runs `command` with an empty environment and no input, and kills it after `limit`.
ChildResult run_child(const Strings& command, std::chrono::milliseconds limit);

/// Becomes `command`, with this process's variables or with NAME=VALUE `variables`. Returns errno if that fails.
/// Windows has only the second.
int exec(const Strings& command);
int exec(const Strings& command, const Strings& variables);

}  // namespace gpuvet
