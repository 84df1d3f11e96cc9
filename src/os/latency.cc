#include "os/latency.h"

#include <algorithm>
#include <atomic>
#include <mutex>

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

// Work on these threads may ask for more of them, so all calls share one allowance.
class WaitingThreads final : public Threads {
 public:
  void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) const override {
    constexpr std::size_t calls_at_once = 32;
    const Loan loan(*this, std::clamp<std::size_t>(count, 1, calls_at_once) - 1);
    gpuvet::for_each_index(count, loan.count + 1, work, ThreadUse::waiting);
  }

 private:
  struct Loan {
    Loan(const WaitingThreads& lender, std::size_t wanted) : from(&lender) {
      const std::lock_guard lock(from->mutex_);
      count = std::min(wanted, from->spare_);
      from->spare_ -= count;
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      const std::lock_guard lock(from->mutex_);
      from->spare_ += count;
    }

    const WaitingThreads* from;
    std::size_t count = 0;
  };

  // glibc reserves up to 128 MiB of addresses for each thread's heap, and login nodes often limit those.
  static constexpr std::uint64_t room_for_each = 320U << 20U;
  static constexpr std::uint64_t most_threads = 64;

  mutable std::mutex mutex_;
  mutable std::size_t spare_ = std::min(most_threads, address_space_limit() / room_for_each);
};

}  // namespace

TimedCall::~TimedCall() {
  // A local disk with a cold cache answers sooner, and reading ahead would only slow it down. An answer from the
  // kernel's caches takes as long only when another process has its turn, which is no sleep.
  constexpr std::chrono::microseconds slow(400);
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
