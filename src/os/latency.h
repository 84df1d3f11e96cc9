#pragma once

#include <chrono>
#include <cstdint>

#include "util/threads.h"

// Finds out whether the disk is slow, as a network file system is, by timing the calls that are made
// anyway. The kind of file system would not tell: NFS answers at once from its cache, and a local disk may be asleep.
namespace gpuvet {

/// Times one small call to the disk, which lasts as long as this object.
class TimedCall {
 public:
  TimedCall() = default;
  TimedCall(const TimedCall&) = delete;
  TimedCall& operator=(const TimedCall&) = delete;
  ~TimedCall();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Whether this thread has had to wait for something since it last asked.
bool has_slept_again();

/// The limit on this process's address space in bytes, as `ulimit -v` sets it, or the largest number.
std::uint64_t address_space_limit();

/// Null unless many of the calls so far were slow.
const Threads* threads_for_slow_disk();

}  // namespace gpuvet
