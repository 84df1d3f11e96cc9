#include <malloc.h>
#include <sys/mman.h>

#include <climits>

#include "cli/command_line.h"
#include "cli/output.h"
#include "collect/nvml_child.h"
#include "probe/child.h"
#include "probe/protocol.h"

namespace gpuvet {
namespace {

// A check fills some 8 MiB of heap once. Faulting that in page by page takes a sixth of its time.
void prefer_huge_pages() {
  constexpr std::size_t huge_page = 2U << 20U;
  constexpr std::size_t size = 14 * huge_page;
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(size + 2 * huge_page));
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  void* heap = std::aligned_alloc(huge_page, size);
  if (heap != nullptr) madvise(heap, size, MADV_HUGEPAGE);
  std::free(heap);
}

int start(const Strings& arguments) {
  if (arguments.size() == 2 && arguments[0] == nvml_child_argument) return print_nvml_answers(arguments[1]);
  if (arguments.size() > 1 && arguments[0] == probe_child_argument)
    run_probe_child({arguments.begin() + 1, arguments.end()});
  allow_many_open_files(true);
  prefer_huge_pages();
  return run_command_line(arguments);
}

}  // namespace
}  // namespace gpuvet

int main(int count, char** arguments) {
  try {
    return gpuvet::start({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    gpuvet::print_error(error.what());
    return gpuvet::exit_bad_call;
  }
}
