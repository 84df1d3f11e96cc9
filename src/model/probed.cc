#include "model/probed.h"

#include <array>

namespace gpuvet {

std::string_view name_of(OperationResult::Ending ending) {
  constexpr std::array names = {"passes", "first-call-fails", "fails",        "wrong-numbers", "crashes",
                                "hangs",  "library-absent",   "memory-taken", "not-run"};
  return names.at(static_cast<std::size_t>(ending));
}

std::string Probed::gpu_name(int device) const {
  return device < std::ssize(gpus) ? gpus[static_cast<std::size_t>(device)].name : "GPU";
}

std::optional<std::int64_t> Probed::time_to_first_result(int device) const {
  for (const char* operation : {"conv-forward", "gemm", "ptx-jit"}) {
    const OperationResult* result = find_first(results, [&](const OperationResult& each) {
      return each.device == device && each.operation == operation &&
             each.ending <= OperationResult::Ending::first_call_fails;
    });
    if (result != nullptr) return result->since_start;
  }
  return std::nullopt;
}

bool means_no_memory(std::string_view status) {
  const std::string plain = replaced(lowered(status), "_", " ");
  return !mentions(plain, "/") && any(Strings{"alloc failed", "allocation failed", "memoryallocation", "out of memory"},
                                      [&](const std::string& sign) { return mentions(plain, sign); });
}

}  // namespace gpuvet
