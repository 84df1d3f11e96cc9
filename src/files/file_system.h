#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "files/file.h"
#include "files/file_tree.h"
#include "files/input_kind.h"
#include "util/text.h"

namespace gpuvet {

/// A path that exists, or may, and could not be read.
struct ReadProblem {
  std::string path;
  std::string reason;
  bool operator==(const ReadProblem&) const = default;
};

/// Opens one file without touching the FileSystem that it came from.
struct Opener {
  const FileTree* tree = nullptr;
  std::string path;
  std::string path_in_tree;
  FileStatus status;  ///< Set by `open`.

  /// Throws Error unless it is a readable regular file.
  File open();
};

/// The files of a FileTree as a process would see them, with links followed and answers remembered.
/// What could not be read is remembered too, so that "permission denied" is never taken for "absent".
class FileSystem {
 public:
  /// With `image_root`, it is the image that lies below that folder: paths are absolute, and links never lead out of
  /// it. `tree` must outlive this object.
  explicit FileSystem(const FileTree& tree, const std::optional<std::string>& image_root = std::nullopt);

  [[nodiscard]] const FileTree& tree() const { return *tree_; }
  [[nodiscard]] bool is_image() const { return is_image_; }

  /// Says that most of the coming questions are about paths below `folder`. Only the first call counts.
  void focus_on(const std::string& folder);

  /// These say what is about to be asked. A slow tree is then asked for all of it at once; any other is left alone.
  /// They change no answer, and report nothing.
  void expect_statuses(const Strings& paths);
  void expect_listings(const Strings& folders);
  void expect_real_paths(const Strings& paths) const;

  const FileStatus& status(const std::string& path);
  /// The same for a name that is sought in many folders. After a few misses a small folder is listed instead, since
  /// each miss is a round trip on a network file system.
  FileStatus search(const std::string& path);
  bool exists(const std::string& path) { return status(path).exists(); }
  bool is_file(const std::string& path) { return status(path).kind == FileKind::regular; }
  bool is_folder(const std::string& path) { return status(path).kind == FileKind::folder; }
  [[nodiscard]] bool may_read_and_write(const std::string& path) const;

  /// Throws Error, without the path, unless `path` is a readable regular file.
  File open(const std::string& path);
  /// What any thread may use to open `path`. `remember` then saves asking for its status again.
  [[nodiscard]] Opener opener(const std::string& path) const { return {tree_, path, in_tree(path)}; }
  void remember(const Opener& opener);
  /// What a file is by its first bytes; `other` if it cannot be read.
  InputKind input_kind(const std::string& path);
  /// The first `limit` bytes of a regular file.
  std::optional<std::string> read_text(const std::string& path, std::size_t limit = 4U << 20U);
  /// The same, remembered: for the few files that several rules read.
  const std::string& shared_text(const std::string& path);
  /// As File::read_whole_lines, for a file that may be absent.
  void read_whole_lines(const std::string& path, std::size_t limit, const std::function<void(std::string_view)>& take);
  /// Names in a folder, in the order of the disk, which is also the order of Python's glob.
  const Strings& list(const std::string& folder);
  /// Existing paths that match `pattern` below `folder`. Only `pattern` may hold wildcards.
  Strings glob(const std::string& folder, const std::string& pattern);

  /// `path` with every link followed, or as it is if that fails.
  [[nodiscard]] std::string real_path(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const;
  /// The shortest spelling of `path` that still ends in the same name and means the same file.
  std::string tidy(const std::string& path);

  void report(const std::string& path, const std::string& reason) { add_once(problems_, {path, reason}); }
  [[nodiscard]] const std::vector<ReadProblem>& problems() const { return problems_; }

 private:
  struct Folder {
    int misses = 0;
    bool is_read = false;
    std::string problem;
    Strings names;
    std::unordered_set<std::string_view> index;  ///< Of `names`, for `search`.
  };

  [[nodiscard]] bool has_drives() const { return !is_image_ && tree_->is_windows_disk(); }
  /// These two are `root_of` and `normalized`, but know that Linux takes //usr/lib for /usr/lib.
  [[nodiscard]] std::string top_of(const std::string& path) const;
  [[nodiscard]] std::string plain(const std::string& path) const;
  const LinkStatus& link_at(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> follow_links(const std::string& path) const;
  /// Empty if its links form a loop.
  [[nodiscard]] std::string in_tree(const std::string& path) const;
  [[nodiscard]] bool is_known_to_be_absent(const std::string& path) const;
  [[nodiscard]] FileStatus ask_status(const std::string& path);
  void fill(Folder& folder, const std::string& path_in_tree) const;
  Folder& read_folder(const std::string& path);
  void report_denied(std::string path);
  void report_problem(std::string path, const FileStatus& status);

  const FileTree* tree_;
  std::unique_ptr<FileTree> focused_;
  bool is_image_;
  std::string root_;  ///< Without a final slash.
  std::unordered_map<std::string, FileStatus> statuses_;
  std::unordered_map<std::string, FileStatus> expected_;  ///< Fetched ahead, and not yet asked for.
  std::map<std::string, std::string> texts_;
  std::map<FileId, Folder> folders_;
  mutable std::unordered_map<std::string, LinkStatus> links_;
  std::vector<ReadProblem> problems_;
};

}  // namespace gpuvet
