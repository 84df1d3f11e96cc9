#pragma once

#include "base/document.h"

namespace gpuvet {

struct DataFile {
  std::string name;
  std::string text;
  bool is_built_in = false;

  /// Of a .toml file, which the build turns into JSON if it is built in.
  [[nodiscard]] Document parse() const { return is_built_in ? parse_json(text, name) : parse_toml(text, name); }
};

/// The files of data/ whose path there starts with `prefix`. The build embeds them.
std::vector<DataFile> built_in_files(std::string_view prefix);

}  // namespace gpuvet
