#include "os/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>

#include "os/thread.h"

namespace gpuvet {
namespace {

constexpr std::size_t usual_size = 6U << 20U;

std::atomic<std::size_t>& prepared_size() {
  static std::atomic<std::size_t> size = 0;
  return size;
}

// The heap never shrinks, so the range stays valid after it is freed. Filling it changes no byte.
void fill_heap(std::size_t size) {
  constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, which kernels before 5.14 refuse
  constexpr std::size_t page = 4096;
  void* heap = std::aligned_alloc(page, prepared_size() = size / page * page);
  if (heap == nullptr) return;
  const auto fill = [](void* start) -> void* {
    madvise(start, prepared_size(), populate_write);
    return nullptr;
  };
  if (const std::optional<pthread_t> thread = start_pthread(fill, heap, ThreadUse::computing)) {
    pthread_detach(*thread);
  } else {
    fill(heap);
  }
  std::free(heap);
}

}  // namespace

void prepare_heap() {
  mallopt(M_MMAP_THRESHOLD, 2 * usual_size);
  mallopt(M_TOP_PAD, usual_size);  // Or each thread's heap grows by one page a call.
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  fill_heap(usual_size);
}

void prepare_more_heap(std::size_t bytes) {
  if (prepared_size() != 0) fill_heap(usual_size + std::min(bytes, usual_size / 2));
}

}  // namespace gpuvet
