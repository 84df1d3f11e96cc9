#include "os/heap.h"

// Windows has no call that provides many new pages at once.
namespace gpuvet {

void prepare_heap() {}
void prepare_more_heap(std::size_t /*bytes*/) {}

}  // namespace gpuvet
