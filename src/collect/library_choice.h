#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collect/package_files.h"
#include "collect/python.h"

namespace gpuvet {

/// Libraries of which a package loads the first that it can, such as one for each release of FFmpeg. Mostly it is one.
using Alternatives = std::vector<const PackageLibrary*>;

struct LibraryChoice {
  std::vector<Alternatives> loaded;
  Strings cuda_variants;             ///< As in Build.
  std::string absent_variant;        ///< As in Build.
  Strings other_releases;            ///< As in Build.
  bool lacks_its_framework = false;  ///< It picks a library by its framework's CUDA, and there is none.
  bool is_for_other_python = false;  ///< All its GPU files are modules that this Python does not import.
};

/// What a package goes by when it picks among its libraries.
struct Beside {
  std::optional<Version> cuda;
  std::optional<Version> torch;  ///< The release of PyTorch.
};

/// Which of a package's GPU files it would load.
LibraryChoice choose_libraries(FileInventory& inventory, const PackageFiles& files, const Beside& beside,
                               const Python& python, const Scenario& scenario);

}  // namespace gpuvet
