#pragma once

#include "model/report.h"

namespace gpuvet {

/// What the probe saw with one set of libraries on one GPU.
struct ProbeTable {
  std::string title;
  std::vector<Strings> rows;
};

/// Empty for a report that is not a probe's.
std::vector<ProbeTable> probe_tables(const Report& report);

}  // namespace gpuvet
