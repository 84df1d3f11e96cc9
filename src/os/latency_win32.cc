#include "os/latency.h"

namespace gpuvet {

// Windows does not count a thread's waits, so its disks are never taken for slow.
bool has_slept_again() { return false; }

std::uint64_t address_space_limit() { return UINT64_MAX; }

}  // namespace gpuvet
