#pragma once

#include <optional>
#include <string>

namespace gpuvet {

/// How recent the catalog is that an answer rests on.
struct CatalogAge {
  std::string date;
  std::optional<int> days;  ///< Nothing where the host has no calendar, or the answer must not change with it.
};

}  // namespace gpuvet
