#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "base/error.h"
#include "base/file.h"

namespace gpuvet {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<pid_t> spawn(Strings command, const Descriptor& output) {
  const std::vector<char*> arguments = pointers_to(command);
  std::array<char*, 1> no_variables = {nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, command.front().c_str(), &actions, nullptr, arguments.data(), no_variables.data());
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? std::optional(child) : std::nullopt;
}

void read_until(const Descriptor& pipe, Clock::time_point deadline, std::string& output) {
  constexpr std::size_t most_output = 1U << 20U;
  while (output.size() < most_output) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return;
    pollfd waiting = {pipe.number(), POLLIN, 0};
    if (poll(&waiting, 1, static_cast<int>(left)) <= 0) continue;
    std::array<char, 4096> piece{};
    const ssize_t got = read(pipe.number(), piece.data(), piece.size());
    if (got == 0 || (got < 0 && errno != EINTR)) return;
    if (got > 0) output.append(piece.data(), static_cast<std::size_t>(got));
  }
}

// Never blocks: a child stuck inside the kernel driver outlives even SIGKILL.
std::optional<int> wait_until(pid_t child, Clock::time_point deadline) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (Clock::now() >= deadline) return std::nullopt;
    usleep(200);
  }
  return status;
}

}  // namespace

ChildResult run_child(const Strings& command, std::chrono::milliseconds limit) {
  ChildResult result;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return result;
  const Descriptor reading(ends[0]);
  const std::optional<pid_t> child = spawn(command, Descriptor(ends[1]));
  if (!child) return result;

  const Clock::time_point deadline = Clock::now() + limit;
  read_until(reading, deadline, result.output);
  if (const std::optional<int> status = wait_until(*child, deadline)) {
    result.ending = WIFEXITED(*status) ? ChildResult::Ending::exited : ChildResult::Ending::crashed;
  } else {
    kill(*child, SIGKILL);
    wait_until(*child, Clock::now() + std::chrono::milliseconds(100));
    result.ending = ChildResult::Ending::timed_out;
  }
  return result;
}

bool run_in_foreground(const Strings& command) {
  Strings words = command;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // Unlike SIG_IGN, a handler is not passed on to the child.
  const auto before = std::signal(SIGINT, [](int /*signal*/) {});
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.front().c_str(), &actions, nullptr, pointers_to(words).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  static_cast<void>(std::signal(SIGINT, before));
  if (error != 0) throw Error("cannot run " + command.front() + ": " + lowered(std::generic_category().message(error)));
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

int become(const Strings& command, const Strings& variables) {
  Strings words = command;
  Strings assignments = variables;
  execvpe(words.front().c_str(), pointers_to(words).data(), pointers_to(assignments).data());
  return errno;
}

}  // namespace gpuvet
