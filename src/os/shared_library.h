#pragma once

#include "util/text.h"

namespace gpuvet {

/// A library that stays loaded until the process ends.
struct SharedLibrary {
  enum class Binding { now, at_first_call };  // Windows always binds at once.

  /// A name without a folder is sought where the system keeps its own.
  static SharedLibrary load(const std::string& path, Binding binding = Binding::at_first_call);

  /// Null if it has none of that name.
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle = nullptr;
  std::string error;  ///< Why `handle` is null.
};

/// The shared libraries that this process has loaded, in order.
Strings mapped_libraries();

}  // namespace gpuvet
