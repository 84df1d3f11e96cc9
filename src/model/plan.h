#pragma once

#include "model/change.h"
#include "model/report.h"

namespace gpuvet {

struct Step {
  Fix fix;
  Strings cures;  ///< The summaries of the faults that it removes.
};

/// What `fix` proposes for a whole target.
struct Plan {
  Report before;
  std::vector<Step> steps;
  Verdict verdict_after = Verdict::unknown;
  std::vector<Finding> remaining;
};

/// What `fix --undo` took back.
struct Undone {
  Strings summaries;
  std::string leftovers;  ///< After a fix that never finished: where the files that were taken away are kept.
};

}  // namespace gpuvet
