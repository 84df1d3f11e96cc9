#pragma once

#include "model/report.h"

namespace gpuvet {

/// What to install for one requirement.
struct Install {
  std::string requirement;  ///< As the user wrote it.
  std::string build;        ///< "torch==2.10.0+cu126"; empty for a package that the catalog does not know.
  std::optional<Version> cuda;
  std::optional<Version> cudnn;
  Actions actions;
};

/// All that `advise` says.
struct Advice {
  Verdict verdict = Verdict::unknown;
  std::string headline;
  std::vector<StackRow> table;
  std::vector<Install> install;
  std::vector<Actions> commands;  ///< All that is to be typed, line by line.
  Strings clash;                  ///< The demands that cannot be met together.
  Strings remarks;
  std::vector<Finding> findings;
  std::vector<NotChecked> not_checked;
  CatalogAge catalog;
  Shell shell = Shell::posix;
};

}  // namespace gpuvet
