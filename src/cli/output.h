#pragma once

#include "cli/commands.h"
#include "model/finding.h"
#include "os/terminal.h"
#include "os/this_process.h"
#include "render/render.h"
#include "render/sarif.h"
#include "snapshot/privacy.h"

namespace gpuvet {

/// A line on standard error that says what is going on, if a person is watching. It is wiped with this object.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  [[nodiscard]] bool is_watched() const { return is_watched_; }
  void show(const std::string& text);

 private:
  bool is_watched_;
  std::string shown_;
};

/// These take what a renderer made: the first for standard output, and the second for standard error.
void print(const std::string& output);
void print_aside(const std::string& output);
void print_error(const std::string& message);
int exit_status_of(Verdict verdict, bool strict);

/// Has the result's commands written for the shell that the user chose, if any.
template <class Result>
Result for_chosen_shell(Result result, const Options& options) {
  if (!options.shell) return result;
  if constexpr (std::is_same_v<Result, Report>) result.chosen_shell = options.shell;
  if constexpr (std::is_same_v<Result, Plan>) result.before.chosen_shell = options.shell;
  if constexpr (std::is_same_v<Result, Advice>) result.shell = *options.shell;
  if constexpr (std::is_same_v<Result, Comparison>) {
    for (Comparison::Side& side : result.sides) side.shell = *options.shell;
  }
  if constexpr (std::is_same_v<Result, Matrix>) {
    for (MatrixRow& row : result.rows) {
      for (Cell& cell : row.cells) cell.shell = *options.shell;
    }
  }
  return result;
}

template <class Result>
void print_in_format(const Result& result, const Options& options) {
  if constexpr (std::is_same_v<Result, Report>) {
    if (options.format == "markdown") return print(as_markdown(result, this_owner()));
    if (options.format == "html") return print(as_html(result, this_owner()));
  }
  if constexpr (std::is_same_v<Result, Matrix>) {
    if (options.format == "csv") return print(as_csv(result));
    if (options.format == "html") return print(as_html(result));
  }
  if constexpr (requires { as_sarif(result, SarifInput()); }) {
    if (options.format == "sarif") return print(as_sarif(result, {own_working_folder(), options.target, options.root}));
  }
  print(options.format == "json" ? as_json(result) : as_text(result, wants_colour()));
}

template <class Result>
void print(const Result& result, const Options& options) {
  // A large result is copied only if it has to change.
  options.shell ? print_in_format(for_chosen_shell(result, options), options) : print_in_format(result, options);
}

}  // namespace gpuvet
