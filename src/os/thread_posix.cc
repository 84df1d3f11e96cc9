#include "os/thread.h"

#include <sched.h>

#include <cstddef>

namespace gpuvet {

std::optional<pthread_t> start_pthread(void* (*work)(void*), void* argument, ThreadUse use) {
  // The usual 8 MiB count against a limit on address space.
  constexpr std::size_t stack_size = 1U << 20U;
  pthread_attr_t attributes;
  cpu_set_t others;
  const int own = sched_getcpu();
  const bool knows_others =
      use == ThreadUse::computing && own >= 0 && sched_getaffinity(0, sizeof others, &others) == 0;
  if (knows_others) CPU_CLR(static_cast<std::size_t>(own), &others);
  if ((knows_others && CPU_COUNT(&others) == 0) || pthread_attr_init(&attributes) != 0) return std::nullopt;
  if (knows_others) pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_t thread{};
  const bool has_started = pthread_create(&thread, &attributes, work, argument) == 0;
  pthread_attr_destroy(&attributes);
  return has_started ? std::optional(thread) : std::nullopt;
}

}  // namespace gpuvet
