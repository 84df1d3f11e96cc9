#include "os/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "files/file.h"
#include "os/descriptor.h"

namespace gpuvet {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<pid_t> spawn(Strings command, Strings variables, const Descriptor& output, bool with_errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  with_errors ? posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO)
              : posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, command.front().c_str(), &actions, nullptr, pointers_to(command).data(),
                                pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? std::optional(child) : std::nullopt;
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

struct Child::Process {
  pid_t id;
};

Child::Child(const Strings& command, const Strings& variables, bool with_errors) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  output_ = Descriptor(ends[0]);
  if (const std::optional<pid_t> id = spawn(command, variables, Descriptor(ends[1]), with_errors))
    process_ = std::make_unique<Process>(Process{*id});
}

Child::~Child() { end(Clock::now()); }

std::optional<std::string> Child::read_some(Clock::time_point deadline) {
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return std::nullopt;
    pollfd waiting = {output_.number(), POLLIN, 0};
    if (poll(&waiting, 1, static_cast<int>(left)) <= 0) continue;
    std::array<char, 4096> piece{};
    const ssize_t got = read(output_.number(), piece.data(), piece.size());
    if (got >= 0 || errno != EINTR) return std::string(piece.data(), got > 0 ? static_cast<std::size_t>(got) : 0);
  }
}

ChildResult::Ending Child::end(Clock::time_point deadline, Clock::duration grace) {
  if (!process_) return ChildResult::Ending::not_started;
  const pid_t child = std::exchange(process_, nullptr)->id;
  if (const std::optional<int> status = wait_until(child, deadline)) {
    has_succeeded_ = WIFEXITED(*status) && WEXITSTATUS(*status) == 0;
    how_it_ended_ =
        WIFEXITED(*status) ? "exit status " + std::to_string(WEXITSTATUS(*status)) : strsignal(WTERMSIG(*status));
    return WIFEXITED(*status) ? ChildResult::Ending::exited : ChildResult::Ending::crashed;
  }
  if (grace.count() > 0 && kill(child, SIGTERM) == 0 && wait_until(child, Clock::now() + grace))
    return ChildResult::Ending::timed_out;
  kill(child, SIGKILL);
  wait_until(child, Clock::now() + std::chrono::seconds(1));
  return ChildResult::Ending::timed_out;
}

int exec(const Strings& command) {
  Strings words = command;
  execvp(words.front().c_str(), pointers_to(words).data());
  return errno;
}

int exec(const Strings& command, const Strings& variables) {
  Strings words = command;
  Strings assignments = variables;
  execvpe(words.front().c_str(), pointers_to(words).data(), pointers_to(assignments).data());
  return errno;
}

}  // namespace gpuvet
