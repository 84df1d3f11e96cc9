#pragma once

#include "model/machine.h"
#include "os/win32.h"

namespace gpuvet::win32 {

/// A process in a job. Closing the job, which the end of gpuvet also does, ends the process and all that it started.
struct Spawned {
  Descriptor job;
  Descriptor process;
  DWORD error = 0;  ///< Why it did not start.

  [[nodiscard]] bool ends_within(DWORD milliseconds) const;
  [[nodiscard]] DWORD exit_status() const;
  /// Ends the whole job, and waits until it can write no more.
  void kill() const;
  /// Lets what is still in the job outlive it.
  void release() const;
};

struct StandardHandles {
  HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
};

/// Starts a program or a batch file, which is sought as PowerShell would with the PATH of `variables`. It inherits only
/// `handles`.
Spawned spawn(const Strings& command, const Variables& variables, const StandardHandles& handles);

}  // namespace gpuvet::win32
