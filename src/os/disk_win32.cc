#include "os/disk.h"

#include <random>

#include "os/disk_file.h"
#include "os/win32.h"
#include "util/error.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// Windows deletes it when this process ends, however that happens.
class TemporaryFile final : public ScratchFile {
 public:
  TemporaryFile() {
    const std::string folder =
        win32::own_path(win32::text_from([](wchar_t* to, DWORD room) { return GetTempPathW(room, to); }));
    file_ = win32::open_path(path_in(folder, "gpuvet-" + std::to_string(std::random_device()())),
                             GENERIC_READ | FILE_APPEND_DATA | DELETE,
                             FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, CREATE_NEW);
  }

  [[nodiscard]] std::uint64_t size() const override { return size_; }
  std::size_t read_some(std::uint64_t offset, char* into, std::size_t count) const override {
    return read_at(file_, offset, into, count);
  }
  void append(std::string_view bytes) override {
    if (file_.number() < 0 || !SetFilePointerEx(win32::handle_of(file_), {}, nullptr, FILE_END) ||
        !win32::write_all(win32::handle_of(file_), bytes))
      throw Error("there is no room to unpack it; set TMP to a folder that has some");
    size_ += bytes.size();
  }

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
};

FileStatus status_after(DWORD error) {
  if (error == ERROR_ACCESS_DENIED) return {FileKind::denied};
  if (error == ERROR_CANT_RESOLVE_FILENAME) return {FileKind::link_loop};
  // Such as the python.exe that opens the Microsoft Store, which can be started but not read.
  if (error == ERROR_CANT_ACCESS_FILE) return {FileKind::special};
  // PATH often names a drive or a server that is not connected, and Windows' loader passes over those too.
  const bool is_unplugged = error == ERROR_NOT_READY || error == ERROR_BAD_NETPATH || error == ERROR_BAD_NET_NAME;
  return {.problem = win32::means_absent(error) || is_unplugged ? "" : win32::message_for(error)};
}

class DiskTree final : public FileTree {
 public:
  [[nodiscard]] bool follows_links() const override { return true; }
  [[nodiscard]] bool is_windows_disk() const override { return true; }

  [[nodiscard]] FileStatus status(const std::string& path) const override {
    // Even a look at a pipe would connect to it.
    if (lowered(path).starts_with("//./pipe/")) return {FileKind::special};
    const Descriptor file = win32::open_path(path, 0);
    if (file.number() >= 0 && GetFileType(win32::handle_of(file)) != FILE_TYPE_DISK) return {FileKind::special};
    const std::optional<win32::FileFacts> facts = win32::facts_of(file);
    if (!facts) return status_after(GetLastError());
    if ((facts->attributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return {FileKind::folder, facts->id, 0, true};
    return {FileKind::regular, facts->id, facts->size, lowered(path).ends_with(".exe")};
  }

  [[nodiscard]] LinkStatus read_link(const std::string& path) const override {
    const DWORD attributes = GetFileAttributesW(win32::long_path(path).c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES) return {};
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) return {std::nullopt, true};
    const auto link = win32::link_of(win32::open_path(path, 0, FILE_FLAG_OPEN_REPARSE_POINT));
    // The folder that a volume is mounted in is the best name for it.
    if (!link || link->target.starts_with("//./")) return {std::nullopt, true};
    const bool lacks_drive = root_of(link->target) == "/";
    return {lacks_drive ? path_in(root_of(path), link->target.substr(1)) : link->target, true};
  }

  [[nodiscard]] Strings list(const std::string& folder) const override {
    std::optional<Strings> names = win32::list_folder(folder);
    if (!names) throw Error(win32::message_for());
    return std::move(*names);
  }

  [[nodiscard]] std::unique_ptr<ByteSource> open(const std::string& path) const override {
    Descriptor file = win32::open_path(path, GENERIC_READ);
    const std::optional<win32::FileFacts> facts = win32::facts_of(file);
    if (!facts && GetLastError() == ERROR_ACCESS_DENIED) throw PermissionDenied();
    if (!facts) throw Error(win32::message_for());
    return disk_file(std::move(file), facts->size);
  }

  // For a folder, the same rights are those to list it and to add a file.
  [[nodiscard]] bool may_read_and_write(const std::string& path) const override {
    return win32::open_path(path, FILE_READ_DATA | FILE_WRITE_DATA).number() >= 0 ||
           GetLastError() == ERROR_SHARING_VIOLATION;
  }

  [[nodiscard]] std::unique_ptr<ScratchFile> scratch_file(ScratchPlace place) const override {
    if (place == ScratchPlace::memory) return bytes_in_memory();
    return std::make_unique<TemporaryFile>();
  }
};

}  // namespace

// The offset goes with each call, so threads may share the handle.
std::size_t read_at(const Descriptor& file, std::uint64_t offset, char* into, std::size_t count) {
  constexpr std::size_t most_at_once = 1U << 26U;
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  DWORD got = 0;
  if (!ReadFile(win32::handle_of(file), into, static_cast<DWORD>(std::min(count, most_at_once)), &got, &place) &&
      GetLastError() != ERROR_HANDLE_EOF)
    throw Error(win32::message_for());
  return got;
}

const FileTree& disk() {
  static const DiskTree tree;
  return tree;
}

}  // namespace gpuvet
