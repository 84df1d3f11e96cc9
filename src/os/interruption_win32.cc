#include "os/interruption.h"

#include <atomic>
#include <csignal>

#include "os/win32.h"

namespace gpuvet {
namespace {

std::atomic<int> arrived_signal = 0;

BOOL WINAPI note_event(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  arrived_signal = is_key ? SIGINT : SIGTERM;
  // Once its window is closed, the process lives only until this returns, and for five seconds at most.
  if (!is_key) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

struct Interruption::Earlier {};

Interruption::Interruption() { SetConsoleCtrlHandler(note_event, TRUE); }

Interruption::~Interruption() { SetConsoleCtrlHandler(note_event, FALSE); }

int Interruption::signal_number() { return arrived_signal; }

}  // namespace gpuvet
