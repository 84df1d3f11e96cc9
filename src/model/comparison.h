#pragma once

#include <array>

#include "model/finding.h"

namespace gpuvet {

struct Difference {
  enum class Relevance {
    cause = 0,  ///< A fault that only one side has is about it.
    stack = 1,  ///< It could matter, but no finding says that it does.
    other = 2
  };

  std::string what;
  std::array<std::string, 2> values;
  Relevance relevance = Relevance::other;
};

/// All that `diff` says.
struct Comparison {
  struct Side {
    std::string name;
    Verdict verdict = Verdict::unknown;
    std::string headline;
    std::vector<Finding> own_faults;  ///< Those that the other lacks.
    Shell shell = Shell::posix;
  };

  std::string headline;
  std::array<Side, 2> sides;
  std::vector<Finding> shared_faults;   ///< In the words of the first side.
  std::vector<Difference> differences;  ///< The most relevant first.
};

}  // namespace gpuvet
