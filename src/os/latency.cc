#include "os/latency.h"

#include <atomic>

#include "os/parallel.h"

namespace gpuvet {
namespace {

struct CallCounts {
  std::atomic<unsigned> all = 0;
  std::atomic<unsigned> slow = 0;
};

CallCounts& call_counts() {
  static CallCounts counts;
  return counts;
}

class WaitingThreads final : public Threads {
 public:
  void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) const override {
    constexpr std::size_t calls_at_once = 32;
    gpuvet::for_each_index(count, calls_at_once, work, ThreadUse::waiting);
  }
};

}  // namespace

TimedCall::~TimedCall() {
  // An answer from the kernel's caches takes as long only when another process has its turn, which is no sleep.
  constexpr std::chrono::microseconds slow(60);
  call_counts().all.fetch_add(1, std::memory_order_relaxed);
  if (std::chrono::steady_clock::now() - start_ > slow && has_slept_again())
    call_counts().slow.fetch_add(1, std::memory_order_relaxed);
}

const Threads* threads_for_slow_disk() {
  // A few files may be out of the cache on any machine.
  constexpr unsigned fewest = 8;
  constexpr unsigned one_in = 12;
  static const WaitingThreads threads;
  const unsigned slow = call_counts().slow.load(std::memory_order_relaxed);
  return slow >= fewest && slow >= call_counts().all.load(std::memory_order_relaxed) / one_in ? &threads : nullptr;
}

}  // namespace gpuvet
