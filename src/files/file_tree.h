#pragma once

#include <optional>
#include <utility>

#include "files/byte_source.h"
#include "util/text.h"

namespace gpuvet {

/// Two paths with the same id are the same file. On a disk it is the device and the inode.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

enum class FileKind { absent, denied, link_loop, regular, folder, special };

struct FileStatus {
  FileKind kind = FileKind::absent;
  FileId id;
  std::uint64_t size = 0;
  bool is_executable = false;
  /// With `absent`: an error that kept the tree from looking, such as "input/output error". Otherwise a reason why the
  /// target may not be able to read what gpuvet can.
  std::string problem;

  [[nodiscard]] bool exists() const {
    return kind == FileKind::regular || kind == FileKind::folder || kind == FileKind::special;
  }
};

struct LinkStatus {
  std::optional<std::string> target;  ///< Nothing if it is no symbolic link.
  bool exists = false;                ///< Something has this name, even a link that leads nowhere.
};

enum class ScratchPlace { memory, temporary_folder };

/// Read-only files and folders: a disk, an archive, or memory. This is the only way in which the core reaches a file.
///
/// A tree answers one question at a time and remembers nothing for its caller; FileSystem adds the following of links,
/// caching and the log of unreadable paths. Unless `follows_links`, a path is absolute and normalized, and leads
/// through no link. Several threads may ask at once.
class FileTree {
 public:
  FileTree() = default;
  FileTree(const FileTree&) = delete;
  FileTree& operator=(const FileTree&) = delete;
  virtual ~FileTree() = default;

  /// True if it takes any path, as the kernel does, which saves a call for each part of the path.
  [[nodiscard]] virtual bool follows_links() const { return false; }

  /// True for Windows' own disk. Its paths may start with C:/ or //server/share, and its names ignore case.
  [[nodiscard]] virtual bool is_windows_disk() const { return false; }

  /// As in ByteSource.
  [[nodiscard]] virtual const Threads* threads_for_waiting() const { return nullptr; }

  [[nodiscard]] virtual FileStatus status(const std::string& path) const = 0;
  /// The last part of `path` may be a link.
  [[nodiscard]] virtual LinkStatus read_link(const std::string& path) const = 0;
  /// The names in a folder, in the tree's own order. Throws Error, without the path.
  [[nodiscard]] virtual Strings list(const std::string& folder) const = 0;
  /// Opens a regular file, which stays readable after the tree is gone. Throws Error or PermissionDenied, without the
  /// path.
  [[nodiscard]] virtual std::unique_ptr<ByteSource> open(const std::string& path) const = 0;
  /// Whether this user may change it, or could once the tree is unpacked.
  [[nodiscard]] virtual bool may_read_and_write(const std::string& path) const { return status(path).exists(); }

  /// The same tree, but quicker for the paths below `folder`. Null if that would gain nothing.
  [[nodiscard]] virtual std::unique_ptr<FileTree> focused_on(const std::string& /*folder*/) const { return nullptr; }

  /// Room for unpacking an entry of an archive that lies in this tree. A tree without a disk has only memory.
  [[nodiscard]] virtual std::unique_ptr<ScratchFile> scratch_file(ScratchPlace /*place*/) const {
    return bytes_in_memory();
  }
};

}  // namespace gpuvet
