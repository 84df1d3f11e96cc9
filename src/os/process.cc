#include "os/process.h"

namespace gpuvet {

std::optional<std::string> Child::read_line(Clock::time_point deadline) {
  constexpr std::size_t longest = 64U << 10U;
  while (unread_.find('\n') == std::string::npos && unread_.size() < longest) {
    const std::optional<std::string> piece = process_ ? read_some(deadline) : std::nullopt;
    if (!piece || (piece->empty() && unread_.empty())) return std::nullopt;
    if (piece->empty()) break;
    unread_ += *piece;
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

ChildResult run_child(const Strings& command, std::chrono::milliseconds limit) {
  constexpr std::size_t most_output = 1U << 20U;
  const Child::Clock::time_point deadline = Child::Clock::now() + limit;
  Child child(command, {}, false);
  ChildResult result;
  for (std::optional<std::string> line; result.output.size() < most_output && (line = child.read_line(deadline));)
    result.output += *line + "\n";
  result.ending = child.end(deadline);
  return result;
}

}  // namespace gpuvet
