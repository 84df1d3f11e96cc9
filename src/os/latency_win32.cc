#include "os/latency.h"

namespace gpuvet {

// Windows does not count a thread's waits, so its disks are never taken for slow.
bool has_slept_again() { return false; }

}  // namespace gpuvet
