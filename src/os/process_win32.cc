#include "os/process.h"

#include "os/interruption.h"
#include "os/spawn_win32.h"
#include "os/this_process.h"
#include "util/format.h"

namespace gpuvet {
namespace {

DWORD milliseconds_until(Child::Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Child::Clock::now()).count();
  return static_cast<DWORD>(std::clamp<std::int64_t>(left, 0, INFINITE - 1));
}

Variables variables_in(const Strings& assignments) {
  Variables variables;
  for (const std::string& text : assignments) {
    const std::size_t equals = text.find('=');
    variables[variable_name(text.substr(0, equals))] = text.substr(equals + 1);
  }
  return variables;
}

// A process that faults ends with the status of the exception.
bool is_fault(DWORD status) { return status >= 0x80000000; }

std::string ending_of(DWORD status) {
  if (!is_fault(status)) return formatted("exit status {}", status);
  return formatted("{} 0x{:X}", status == STATUS_ACCESS_VIOLATION ? "Access violation" : "Exception", status);
}

}  // namespace

struct Child::Process : win32::Spawned {};

Child::Child(const Strings& command, const Strings& variables, bool with_errors) {
  constexpr DWORD pipe_size = 1U << 20U;
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  if (!CreatePipe(&reading, &writing, nullptr, pipe_size)) return;
  output_ = win32::owned(reading);
  const Descriptor childs_end = win32::owned(writing);
  const Descriptor nothing = win32::open_path("//./NUL", GENERIC_READ | GENERIC_WRITE);
  const HANDLE null = win32::handle_of(nothing);
  win32::Spawned spawned =
      win32::spawn(command, variables_in(variables), {null, writing, with_errors ? writing : null});
  if (spawned.error == 0) process_ = std::make_unique<Process>(Process{std::move(spawned)});
}

Child::~Child() { end(Clock::now()); }

// An anonymous pipe cannot be waited for with a time limit.
std::optional<std::string> Child::read_some(Clock::time_point deadline) {
  while (Clock::now() < deadline) {
    DWORD size = 0;
    if (!PeekNamedPipe(win32::handle_of(output_), nullptr, 0, nullptr, &size, nullptr)) return "";
    if (size > 0) {
      std::string piece(std::min<DWORD>(size, 4096), '\0');
      ReadFile(win32::handle_of(output_), piece.data(), static_cast<DWORD>(piece.size()), &size, nullptr);
      return piece.substr(0, size);
    }
    Sleep(1);
  }
  return std::nullopt;
}

// Windows has no way to ask a process without a window to stop.
ChildResult::Ending Child::end(Clock::time_point deadline, Clock::duration /*grace*/) {
  const std::unique_ptr<Process> process = std::move(process_);
  if (!process) return ChildResult::Ending::not_started;
  if (!process->ends_within(milliseconds_until(deadline))) {
    process->kill();
    return ChildResult::Ending::timed_out;
  }
  const DWORD status = process->exit_status();
  has_succeeded_ = status == 0;
  how_it_ended_ = ending_of(status);
  constexpr DWORD after_abort = 3;
  return is_fault(status) || status == after_abort ? ChildResult::Ending::crashed : ChildResult::Ending::exited;
}

// Windows cannot replace a process, so this one stays to pass the exit status on. Ctrl-C is the command's to handle.
int exec(const Strings& command, const Strings& variables) {
  const Interruption meanwhile;
  const win32::Spawned spawned = win32::spawn(command, variables_in(variables), {});
  if (win32::means_absent(spawned.error)) return ENOENT;
  if (spawned.error == ERROR_BAD_ARGUMENTS) return EINVAL;
  if (spawned.error != 0) return spawned.error == ERROR_ACCESS_DENIED ? EACCES : ENOEXEC;
  static_cast<void>(spawned.ends_within(INFINITE));
  spawned.release();
  exit_at_once(static_cast<int>(spawned.exit_status()));
}

}  // namespace gpuvet
