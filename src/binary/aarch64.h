#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "util/version.h"

// The few aarch64 instructions that hold version numbers. constants.h chooses between these and x86-64's.
namespace gpuvet::aarch64 {

/// Every 32-bit number that `code` builds in a register, other than the size of its stack frame.
std::vector<int> moved_constants(std::string_view code);

/// From a getter of the form `void f(int* major, int* minor)`.
std::optional<Version> version_pair(std::string_view code);

/// The constant of each function in `code` that amounts to `if (result == nullptr) ...; *result = constant; return 0;`.
std::vector<int> stored_by_getters(std::string_view code);

/// The last three arguments of each call `f(a, b, c, d, major, minor, patch)` in `code`.
std::vector<Version> versions_in_calls(std::string_view code, int major);

}  // namespace gpuvet::aarch64
