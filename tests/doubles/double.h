// What the doubles of the driver, cuBLAS, cuDNN and cuTENSOR share. They compute on the CPU, in code that has nothing
// in common with the probe's reference, and "device" memory is the heap.
//
// DOUBLE_FAULTS orders faults, as in "cudnnCreate=status:1 cudnnPoolingForward=hang":
//   status:N  every call returns N      first:N  only the first does    abort, exit, hang
//   wrong     the results are off       idle     nothing is written     sticky:N  returns N and spoils the context
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <sstream>
#include <string>
#include <thread>

namespace doubles {

class Call {
 public:
  explicit Call(const std::string& function) {
    const char* orders = std::getenv("DOUBLE_FAULTS");
    std::istringstream words(orders != nullptr ? orders : "");
    for (std::string word; words >> word;) {
      if (word.starts_with(function + "=")) fault_ = word.substr(function.size() + 1);
    }
    static std::set<std::string> called;
    const bool is_first = called.insert(function).second;
    if (fault_.find(':') != std::string::npos && (is_first || !fault_.starts_with("first")))
      status = std::stoi(fault_.substr(fault_.find(':') + 1));
    if (fault_.starts_with("sticky")) putenv(strdup("DOUBLE_FAULTS=cuCtxSynchronize=status:700"));
    if (fault_ == "abort" && std::fputs("the double gives up", stderr) >= 0) std::abort();
    if (fault_ == "exit") std::_Exit(0);
    while (fault_ == "hang") std::this_thread::sleep_for(std::chrono::hours(1));
  }

  int status = 0;

  void store(void* array, bool is_half, std::int64_t index, double value) const {
    if (status != 0 || fault_ == "idle") return;
    if (fault_ == "wrong" && index == 5) value += 1;
    if (!is_half) {
      static_cast<float*>(array)[index] = static_cast<float>(value);
      return;
    }
    int exponent = 0;
    std::frexp(value, &exponent);
    exponent = value == 0 ? -13 : std::max(exponent, -13);
    const auto steps = static_cast<int>(std::lround(std::ldexp(std::abs(value), 11 - exponent)));
    static_cast<std::uint16_t*>(array)[index] =
        static_cast<std::uint16_t>((value < 0 ? 0x8000 : 0) + ((exponent + 13) << 10) + steps);
  }

 private:
  std::string fault_;
};

inline double load(const void* array, bool is_half, std::int64_t index) {
  if (!is_half) return static_cast<const float*>(array)[index];
  const int bits = static_cast<const std::uint16_t*>(array)[index];
  const int exponent = bits / 1024 % 32;
  const double size = (bits % 1024 / 1024.0 + (exponent > 0 ? 1 : 0)) * (1 << std::max(exponent, 1)) / 32768;
  return bits >= 0x8000 ? -size : size;
}

/// Column-major.
inline void multiply(const Call& call, bool is_half, std::int64_t m, std::int64_t n, std::int64_t k, const void* a,
                     const void* b, void* c) {
  for (std::int64_t column = 0; column < n; ++column) {
    for (std::int64_t row = 0; row < m; ++row) {
      double sum = 0;
      for (std::int64_t i = 0; i < k; ++i) sum += load(a, is_half, row + i * m) * load(b, is_half, i + column * k);
      call.store(c, is_half, row + column * m, sum);
    }
  }
}

inline int make(const char* function, void** handle) {
  constexpr std::size_t room = 256;
  *handle = std::calloc(1, room);
  return Call(function).status;
}

}  // namespace doubles
