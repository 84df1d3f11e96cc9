#include <sys/resource.h>

#include <utility>

#include "os/latency.h"

namespace gpuvet {

bool has_slept_again() {
  thread_local long sleeps = 0;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const long now = usage.ru_nvcsw;  // NOLINT(cppcoreguidelines-pro-type-union-access): glibc declares it so
  return std::exchange(sleeps, now) != now;
}

std::uint64_t address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

}  // namespace gpuvet
