#pragma once

#include "base/file.h"
#include "model/plan.h"

namespace gpuvet {

/// What `fix --apply` changed in one environment, kept so that it can be taken back without a network or a package
/// tool. Before a change, every file that it may touch gets a second hard link; package tools replace files and do not
/// write into them, so the links keep the old contents. docs/fixing.md describes the folder.
/// All methods throw Error.
class Journal {
 public:
  /// Takes the folder for this process alone.
  explicit Journal(std::string folder);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Records the present state of `roots`, which need not exist.
  void begin(const Strings& roots, const Strings& summaries);
  /// Narrows the latest record to what has changed.
  void finish();

  /// Takes back the latest record, if there is one. Refuses if a file of it was changed again since.
  Undone undo();

 private:
  [[nodiscard]] int latest() const;

  std::string folder_;
  Descriptor lock_;
};

}  // namespace gpuvet
