#pragma once

#include "files/file_system.h"
#include "model/inventory.h"

namespace gpuvet {

/// Whether a file or folder that Linux can read holds software for Windows.
bool is_for_windows(FileSystem& files, const std::string& path);

/// Where the drives of a Windows system are among the files at hand.
class WindowsDisk {
 public:
  /// The one that this process runs on.
  static WindowsDisk own(FileSystem& files, const Variables& variables);
  /// The one that `path` lies on, as under /mnt/c on WSL or in a Wine prefix. A copied folder lies on none.
  static WindowsDisk around(FileSystem& files, const std::string& path);

  [[nodiscard]] bool is_own() const { return is_own_; }
  [[nodiscard]] bool is_at_hand() const { return !windows_.empty(); }
  /// A path that Windows wrote, from `base` if it is relative. Empty if its drive is not at hand.
  [[nodiscard]] std::string path_of(std::string_view text, const std::string& base) const;
  /// What matches the patterns in Program Files, the newest release first.
  [[nodiscard]] Strings in_program_files(const Strings& patterns) const;
  [[nodiscard]] SystemSearch search() const;
  /// The variables of another system's process, as far as they say something about this one: with names in upper
  /// case, and with paths to the files at hand. `given` are the names that the user set with --env.
  [[nodiscard]] Variables translated(const Scenario& scenario, const Strings& given) const;

 private:
  explicit WindowsDisk(FileSystem& files) : files_(&files) {}

  FileSystem* files_;
  bool is_own_ = false;
  std::string windows_;  ///< C:\Windows
};

}  // namespace gpuvet
