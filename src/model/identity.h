#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/machine.h"

namespace gpuvet {

/// Which of NVIDIA's libraries a file is.
struct Identity {
  std::string component;  ///< The catalog's id, such as "cudnn"; empty for any other file.
  std::string part;       ///< The name before ".so", such as "libcudnn_graph".
  std::string soname;
  std::optional<Fact> version;  ///< As the library's own getter would give it. For libcuda, the CUDA that it offers.
  std::optional<Version> cuda;  ///< The CUDA that it was built for; often only the major is known.

  bool version_is_borrowed = false;  ///< The file states none, so it is that of a sibling.

  std::optional<Capability> newest_gpu;  ///< cuDNN: the newest GPU with native code.
  std::optional<Version> driver;         ///< libcuda and NVML: the driver release.
  std::vector<int> kernel_branches;      ///< libcuda: the older kernel modules that it accepts.
  bool is_stub = false;
};

inline bool is_driver_library(std::string_view name) {
  return name == "libcuda.so.1" || equal_but_for_case(name, "nvcuda.dll");
}

/// CUDA writes 11.2 as 11020.
inline Version cuda_version_of(int number) { return {number / 1000, number % 1000 / 10}; }

/// cuDNN writes 8.2.1 as 8201, and 9.2.1 as 90201.
inline int cudnn_major_weight(int major) { return major >= 9 ? 10000 : 1000; }
inline Version cudnn_version_of(int number) {
  const int weight = cudnn_major_weight(number / 1000);
  return {number / weight, number % weight / 100, number % 100};
}

/// NVIDIA's forward-compatibility packages keep their libcuda in a folder with "compat" in its name.
inline bool is_compat_path(const std::string& path) {
  const Strings parts = words(path, "/");
  constexpr std::ptrdiff_t nearest = 3;  // compat/lib.real/libcuda.so.1
  return std::any_of(parts.end() - std::min<std::ptrdiff_t>(nearest, std::ssize(parts)), parts.end(),
                     [](const std::string& part) { return mentions(part, "compat"); });
}

}  // namespace gpuvet
