#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuvet {

struct DataFile {
  std::string name;
  std::string text;
};

/// The files of data/ whose path there starts with `prefix`. The build embeds them.
std::vector<DataFile> built_in_files(std::string_view prefix);

}  // namespace gpuvet
