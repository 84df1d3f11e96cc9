#pragma once

#include "catalog/catalog.h"

namespace gpuvet {

/// Whether that release of a framework is published for Windows with CUDA, under the same names as for Linux.
bool is_published_for_windows(const Framework& framework, const Version& release);

/// `catalog` with only the builds that Windows has too.
Catalog with_windows_builds(Catalog catalog);

}  // namespace gpuvet
