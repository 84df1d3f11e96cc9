#pragma once

#include <cstdint>
#include <optional>

#include "files/file_tree.h"
#include "os/descriptor.h"
#include "util/error.h"

namespace gpuvet {

/// A file or folder that could not be changed.
class FileError : public Error {
 public:
  FileError(const std::string& path, const std::string& why) : Error(path + ": " + why), reason(why) {}
  std::string reason;
};

/// For a change that is only worth a try.
template <class Change>
bool succeeds(const Change& change) {
  try {
    change();
    return true;
  } catch (const FileError&) {
    return false;
  }
}

}  // namespace gpuvet

// Changes to this machine's disk. MinGW's std::filesystem would not do, as it knows neither links nor long paths.
// All of these throw FileError.
namespace gpuvet::on_disk {

/// The bits of a mode, as POSIX has them. Undo records store them, so Windows' attributes are put in the same form.
constexpr std::uint32_t type_bits = 0170000;
constexpr std::uint32_t file_type = 0100000;
constexpr std::uint32_t folder_type = 0040000;
constexpr std::uint32_t link_type = 0120000;

/// What lies at a path. A link is not followed, unless the path ends in a slash.
struct Entry {
  std::uint32_t mode = 0;  ///< 0 where there is nothing, or nothing that may be seen.
  std::uint64_t size = 0;
  std::int64_t modified = 0;  ///< In nanoseconds.
  FileId id;
  std::string link_target;
};
Entry entry_at(const std::string& path);
/// Empty if the folder may not be read.
Strings names_in(const std::string& folder);
bool may_read(const std::string& path);
std::uint64_t free_space(const std::string& folder);

void write(const std::string& path, std::string_view bytes);
void set_mode(const std::string& path, std::uint32_t mode);
/// False if it is there already.
bool create_folder(const std::string& path, std::uint32_t mode = 0777);
void create_folders(const std::string& path);
void create_hard_link(const std::string& existing, const std::string& path);
/// The `mode` of an earlier link says which of Windows' kinds to make.
void create_link(const std::string& target, const std::string& path, std::uint32_t mode = 0);
/// Copies a file with its mode and time, sharing its blocks where the file system can. `to` must not exist.
void copy_exactly(const std::string& from, const std::string& to);
/// In one step, and in the place of any file at `to`.
void rename(const std::string& from, const std::string& to);
/// The same, or from one file system to another by copying.
void move(const std::string& from, const std::string& to);
/// A file, a link or an empty folder. For both of these it need not exist.
void remove(const std::string& path);
void remove_all(const std::string& path);

/// Makes a file and locks it, unless another process holds it or its folder has just gone. The lock lasts as long as
/// the result, and as long as an installer that is started meanwhile. Remove the file before letting go.
std::optional<Descriptor> try_to_lock(const std::string& path);

}  // namespace gpuvet::on_disk
