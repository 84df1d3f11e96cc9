#include "os/on_disk.h"

#include "os/win32.h"
#include "util/path.h"

namespace gpuvet::on_disk {
namespace {

using win32::handle_of;
using win32::long_path;

// Windows has three kinds of link, and an undo has to bring back the same.
constexpr std::uint32_t link_to_file = link_type | 0644;
constexpr std::uint32_t link_to_folder = link_type | 0755;
constexpr std::uint32_t junction = link_type | 0700;
constexpr std::uint32_t owner_may_write = 0200;

void require(bool has_worked, const std::string& path) {
  if (!has_worked) throw FileError(path, win32::message_for());
}

bool is_folder(const Entry& entry) { return (entry.mode & type_bits) == folder_type; }

bool set_attributes(const Descriptor& file, DWORD attributes) {
  FILE_BASIC_INFO info = {.FileAttributes = attributes == 0 ? FILE_ATTRIBUTE_NORMAL : attributes};
  return SetFileInformationByHandle(handle_of(file), FileBasicInfo, &info, sizeof info);
}

// A hard link shares its attributes, so one that is read-only has to stay so under its other names.
bool delete_by_handle(const Descriptor& file) {
  // FileDispositionInfoEx with DELETE, POSIX_SEMANTICS and IGNORE_READONLY_ATTRIBUTE. It frees the name even while a
  // virus scanner has the file open, but needs NTFS and Windows 10 1809.
  constexpr auto disposition_ex = static_cast<FILE_INFO_BY_HANDLE_CLASS>(21);
  DWORD flags = 0x1 | 0x2 | 0x10;
  if (SetFileInformationByHandle(handle_of(file), disposition_ex, &flags, sizeof flags)) return true;
  const DWORD attributes = win32::facts_of(file).value_or(win32::FileFacts()).attributes;
  const bool is_read_only = (attributes & FILE_ATTRIBUTE_READONLY) != 0;
  if (is_read_only) set_attributes(file, attributes & ~DWORD{FILE_ATTRIBUTE_READONLY});
  FILE_DISPOSITION_INFO disposition = {TRUE};
  const bool is_deleted =
      SetFileInformationByHandle(handle_of(file), FileDispositionInfo, &disposition, sizeof disposition);
  const DWORD error = GetLastError();
  if (is_read_only) set_attributes(file, attributes);
  SetLastError(error);
  return is_deleted;
}

void copy_all(const std::string& from, const std::string& to) {
  const Entry entry = entry_at(from);
  if (!entry.link_target.empty()) return create_link(entry.link_target, to, entry.mode);
  if (!is_folder(entry)) return copy_exactly(from, to);
  create_folder(to);
  const std::optional<Strings> names = win32::list_folder(from);
  require(names.has_value(), from);
  for (const std::string& name : *names) copy_all(path_in(from, name), path_in(to, name));
}

// Virus scanners and the search indexer hold a new file for a moment.
bool rename_patiently(const std::string& from, const std::string& to) {
  for (DWORD pause = 10;; pause *= 2) {
    if (MoveFileExW(long_path(from).c_str(), long_path(to).c_str(), MOVEFILE_REPLACE_EXISTING)) return true;
    if (pause > 1000 || (GetLastError() != ERROR_ACCESS_DENIED && GetLastError() != ERROR_SHARING_VIOLATION))
      return false;
    Sleep(pause);
  }
}

}  // namespace

// A folder's own list of sizes and times is stale for a file with several names, so each file is opened.
Entry entry_at(const std::string& path) {
  const Descriptor file = win32::open_path(path, 0, path.ends_with('/') ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
  const std::optional<win32::FileFacts> facts = win32::facts_of(file);
  // A failing disk or server must not look like a deletion.
  if (!facts && (win32::means_absent(GetLastError()) || GetLastError() == ERROR_ACCESS_DENIED)) return {};
  require(facts.has_value(), path);
  const auto has = [&](DWORD attribute) { return (facts->attributes & attribute) != 0; };
  Entry entry = {
      has(FILE_ATTRIBUTE_DIRECTORY) ? folder_type | 0777 : file_type | (has(FILE_ATTRIBUTE_READONLY) ? 0444 : 0666),
      facts->size, facts->modified, facts->id};
  if (const auto link = has(FILE_ATTRIBUTE_REPARSE_POINT) ? win32::link_of(file) : std::nullopt) {
    entry.mode = link->is_junction ? junction : has(FILE_ATTRIBUTE_DIRECTORY) ? link_to_folder : link_to_file;
    entry.link_target = link->target;
  }
  return entry;
}

Strings names_in(const std::string& folder) {
  std::optional<Strings> names = win32::list_folder(folder);
  require(names || GetLastError() == ERROR_ACCESS_DENIED, folder);
  return std::move(names).value_or(Strings());
}

bool may_read(const std::string& path) { return win32::open_path(path, GENERIC_READ).number() >= 0; }

std::uint64_t free_space(const std::string& folder) {
  ULARGE_INTEGER bytes{};
  require(GetDiskFreeSpaceExW((long_path(folder) + L"\\").c_str(), &bytes, nullptr, nullptr), folder);
  return bytes.QuadPart;
}

void write(const std::string& path, std::string_view bytes) {
  const Descriptor file = win32::open_path(path, GENERIC_WRITE, 0, CREATE_ALWAYS);
  require(file.number() >= 0 && win32::write_all(handle_of(file), bytes), path);
}

// Access lists are inherited from the folder, and a folder's read-only attribute means something else.
void set_mode(const std::string& path, std::uint32_t mode) {
  const DWORD before = GetFileAttributesW(long_path(path).c_str());
  require(before != INVALID_FILE_ATTRIBUTES, path);
  if ((before & FILE_ATTRIBUTE_DIRECTORY) != 0) return;
  const DWORD read_only = FILE_ATTRIBUTE_READONLY;
  const DWORD after = (mode & owner_may_write) != 0 ? before & ~read_only : before | read_only;
  require(after == before || SetFileAttributesW(long_path(path).c_str(), after), path);
}

bool create_folder(const std::string& path, std::uint32_t /*mode*/) {
  if (CreateDirectoryW(long_path(path).c_str(), nullptr)) return true;
  const std::string reason = win32::message_for();
  if (is_folder(entry_at(path + "/"))) return false;
  throw FileError(path, reason);
}

void create_folders(const std::string& path) {
  if (is_top(path) || path == root_of(path) || is_folder(entry_at(path + "/"))) return;
  create_folders(folder_of(path));
  create_folder(path);
}

void create_hard_link(const std::string& existing, const std::string& path) {
  require(CreateHardLinkW(long_path(path).c_str(), long_path(existing).c_str(), nullptr), existing);
}

void create_link(const std::string& target, const std::string& path, std::uint32_t mode) {
  if (mode == junction) {
    create_folder(path);
    return require(win32::make_junction(win32::open_path(path, GENERIC_WRITE, FILE_FLAG_OPEN_REPARSE_POINT), target),
                   path);
  }
  const DWORD flags =
      SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE | (mode == link_to_folder ? SYMBOLIC_LINK_FLAG_DIRECTORY : 0);
  if (CreateSymbolicLinkW(long_path(path).c_str(), win32::usual_path(target).c_str(), flags)) return;
  throw FileError(path, GetLastError() == ERROR_PRIVILEGE_NOT_HELD
                            ? "Windows makes a link only for an administrator, or in Developer Mode"
                            : win32::message_for());
}

void copy_exactly(const std::string& from, const std::string& to) {
  require(CopyFileW(long_path(from).c_str(), long_path(to).c_str(), TRUE), to);
}

void rename(const std::string& from, const std::string& to) { require(rename_patiently(from, to), from); }

void move(const std::string& from, const std::string& to) {
  if (rename_patiently(from, to)) return;
  require(GetLastError() == ERROR_NOT_SAME_DEVICE, from);
  copy_all(from, to);
  remove_all(from);
}

void remove(const std::string& path) {
  const Descriptor file = win32::open_path(path, DELETE | FILE_WRITE_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
  require(file.number() < 0 ? win32::means_absent(GetLastError()) : delete_by_handle(file), path);
}

void remove_all(const std::string& path) {
  if (is_folder(entry_at(path))) {
    for (const std::string& name : names_in(path)) remove_all(path_in(path, name));
  }
  remove(path);
}

// An installer is in a job that ends with this process, so it needs no share of the lock.
std::optional<Descriptor> try_to_lock(const std::string& path) {
  Descriptor file = win32::owned(CreateFileW(long_path(path).c_str(), GENERIC_WRITE, FILE_SHARE_DELETE, nullptr,
                                             OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr));
  if (file.number() >= 0) return file;
  require(GetLastError() == ERROR_SHARING_VIOLATION || win32::means_absent(GetLastError()), path);
  return std::nullopt;
}

}  // namespace gpuvet::on_disk
