#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace gpuvet {

/// A thread that computes is worth starting only on another processor. One that waits for a disk is worth it anywhere.
enum class ThreadUse { computing, waiting };

/// Calls `work` with each number below `count`, on up to `threads` threads. The first exception is thrown again here.
void for_each_index(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work,
                    ThreadUse use = ThreadUse::computing);

/// Releasing the result waits for the end of `work`. It is null if no thread can be had.
std::shared_ptr<void> start_thread(const std::function<void()>& work, ThreadUse use = ThreadUse::computing);

/// How many threads to give to work for the processor, on a machine that others share.
std::size_t polite_thread_count();

}  // namespace gpuvet
