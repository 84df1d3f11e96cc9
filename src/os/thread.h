#pragma once

#include <pthread.h>

#include <optional>

#include "os/parallel.h"

namespace gpuvet {

/// Nothing if no thread can be had. One that computes starts on another processor than the caller's, or not at all:
/// schedulers tend to start a thread beside its parent, and to move it only after work as short as ours is over.
std::optional<pthread_t> start_pthread(void* (*work)(void*), void* argument, ThreadUse use);

}  // namespace gpuvet
