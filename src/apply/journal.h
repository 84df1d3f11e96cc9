#pragma once

#include "apply/authorship.h"
#include "model/plan.h"
#include "os/descriptor.h"

namespace gpuvet {

/// The undo records of one environment, which let `fix --apply` be taken back without a network or a package tool.
/// All methods throw Error.
class Journal {
 public:
  /// Locks the folder against other gpuvets, until this process and any installer that it starts have ended.
  explicit Journal(const std::string& folder);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Starts a record with the present state of `roots`, which need not exist.
  void begin(const Strings& roots, const Strings& summaries);
  /// These end the record that `begin` started: the first keeps the fix, and the second takes it back.
  void finish(const Authorship& authorship);
  Undone roll_back(const Authorship& authorship);

  /// Takes back the latest record, if there is one. Refuses if a file of a finished fix was changed again since.
  Undone undo();

 private:
  void lock();
  [[nodiscard]] std::int64_t latest_number() const;
  [[nodiscard]] std::string latest() const { return folder_ + "/" + std::to_string(latest_number()); }
  Undone take_back_latest(const Authorship& authorship);

  std::string folder_;
  Descriptor lock_;
};

/// The folders in which undos of this journal have kept files aside.
Strings kept_folders(const std::string& journal_folder);

}  // namespace gpuvet
