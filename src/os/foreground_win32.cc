#include "os/foreground.h"

#include "os/interruption.h"
#include "os/spawn_win32.h"
#include "os/this_process.h"
#include "util/error.h"

namespace gpuvet {

bool run_in_foreground(const Strings& command) {
  constexpr DWORD poll_milliseconds = 20;
  constexpr DWORD grace_milliseconds = 2000;
  const Interruption meanwhile;
  const win32::Spawned spawned = win32::spawn(command, own_variables(), {.output = GetStdHandle(STD_ERROR_HANDLE)});
  if (spawned.error != 0) throw Error("cannot run " + command.front() + ": " + win32::message_for(spawned.error));
  while (!spawned.ends_within(poll_milliseconds) && Interruption::signal_number() == 0) continue;
  // Ctrl-C has reached the command too, which then removes its downloads.
  const bool has_succeeded = spawned.ends_within(grace_milliseconds) && spawned.exit_status() == 0;
  spawned.kill();
  return has_succeeded && Interruption::signal_number() == 0;
}

}  // namespace gpuvet
