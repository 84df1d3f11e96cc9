#include "cli/output.h"

#include "render/terminal.h"
#include "util/error.h"
#include "util/format.h"

namespace gpuvet {

ProgressLine::ProgressLine() : is_watched_(is_terminal(Stream::errors)) {}

ProgressLine::~ProgressLine() {
  if (!shown_.empty()) print_aside("\r\x1b[K");
}

void ProgressLine::show(const std::string& text) {
  constexpr std::size_t width = 78;
  if (!is_watched_ || text == shown_) return;
  shown_ = text;
  print_aside("\r\x1b[K" + printable(text).substr(0, width));
}

void print(const std::string& output) {
  if (!write_to(Stream::output, output)) throw Error("cannot write the output");
}

void print_aside(const std::string& output) { write_to(Stream::errors, output); }

void print_error(const std::string& message) { print_aside(formatted("gpuvet: {}\n", printable(message))); }

int exit_status_of(Verdict verdict, bool strict) {
  if (verdict == Verdict::broken || (verdict == Verdict::degraded && strict)) return exit_broken;
  return verdict == Verdict::unknown ? exit_unknown : exit_ok;
}

}  // namespace gpuvet
