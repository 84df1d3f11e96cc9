#include "os/parallel.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

namespace gpuvet {

void for_each_index(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work,
                    ThreadUse use) {
  std::atomic<std::size_t> next = 0;
  std::exception_ptr failure;
  std::once_flag first_failure;
  const auto take_turns = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {
      std::call_once(first_failure, [&] { failure = std::current_exception(); });
      next = count;
    }
  };
  std::vector<std::shared_ptr<void>> others;
  others.reserve(threads);
  while (others.size() + 1 < std::min(threads, count)) {
    others.push_back(start_thread(take_turns, use));
    if (!others.back()) break;  // Login nodes limit a user's threads; those that started will do.
  }
  take_turns();
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

std::size_t polite_thread_count() { return std::clamp(std::thread::hardware_concurrency(), 1U, 8U); }

}  // namespace gpuvet
