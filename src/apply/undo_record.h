#pragma once

#include "apply/authorship.h"
#include "util/path.h"

namespace gpuvet {

/// The folder that holds what one fix found and what it left. docs/fixing.md describes its files. A key is the number
/// of a root, followed by a path below it. Methods throw Error.
class UndoRecord {
 public:
  /// Saves the present state of `roots` in `folder`, which lies in the journal.
  static void create(const std::string& folder, const Strings& roots, const Strings& summaries);
  explicit UndoRecord(std::string folder);

  [[nodiscard]] const Strings& summaries() const { return summaries_; }
  [[nodiscard]] const FileState& before(const std::string& key) const { return state_in(before_, key); }
  /// The paths that the fix changed, as it left them. Nothing if it never ended.
  [[nodiscard]] const std::optional<Listing>& after() const { return after_; }
  /// The roots as they are now.
  [[nodiscard]] Listing scan() const;

  /// Frees the space that was set aside for ending the fix on a full disk.
  void release_reserve() const;
  /// The paths that differ from before in `now`, with those marked that `authorship` proves.
  [[nodiscard]] Listing changes_in(const Listing& now, Authorship authorship) const;
  /// Stores the changes, and lets go of the earlier files that are not needed to take them back.
  void finish(Listing changes);

  [[nodiscard]] std::string live_path(const std::string& key) const;
  /// A second name of the earlier file, which therefore follows any write into that file.
  [[nodiscard]] std::string link_path(const std::string& key) const { return folder_ + "/before/" + key; }
  /// A true copy of the earlier file. Most files have none.
  [[nodiscard]] std::string copy_path(const std::string& key) const { return folder_ + "/copies/" + key; }
  [[nodiscard]] bool was_written_in_place(const std::string& key) const;
  [[nodiscard]] bool is_as_before(const std::string& key, const FileState& now) const;

 private:
  void read_format_1();
  void save_links();
  void save_copies() const;

  std::string folder_;
  Strings summaries_;
  Strings roots_;
  Listing before_;
  std::optional<Listing> after_;
};

/// Where the files of a journal's environment are kept aside.
inline std::string kept_folder_of(const std::string& journal) { return folder_of(journal) + "/kept"; }

}  // namespace gpuvet
