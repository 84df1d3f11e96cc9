#include "os/win32.h"

// This needs windows.h first.
#include <winioctl.h>

#include <array>
#include <bit>
#include <cstring>

#include "util/path.h"

namespace gpuvet {

Descriptor::~Descriptor() {
  const DWORD error = GetLastError();
  if (number_ >= 0) CloseHandle(win32::handle_of(*this));
  SetLastError(error);
}

namespace win32 {
namespace {

// The start of REPARSE_DATA_BUFFER, which only the headers for drivers declare. A symbolic link's has flags after it,
// and then come the names.
struct ReparseHeader {
  DWORD tag;
  WORD data_size;
  WORD reserved;
  WORD target_offset;
  WORD target_size;
  WORD label_offset;
  WORD label_size;
};

std::wstring with_backslashes(std::wstring path) {
  std::replace(path.begin(), path.end(), L'/', L'\\');
  return path;
}

std::uint64_t joined_halves(DWORD high, DWORD low) { return std::uint64_t{high} << 32U | low; }

}  // namespace

std::wstring wide(std::string_view utf8) {
  std::wstring text(utf8.size(), L'\0');
  const int size = static_cast<int>(utf8.size());
  text.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, text.data(), size)));
  return text;
}

std::string narrow(std::wstring_view utf16) {
  std::string text(3 * utf16.size(), '\0');
  const int size = static_cast<int>(utf16.size());
  text.resize(static_cast<std::size_t>(
      WideCharToMultiByte(CP_UTF8, 0, utf16.data(), size, text.data(), 3 * size, nullptr, nullptr)));
  return text;
}

std::wstring usual_path(const std::string& path) {
  std::wstring usual = with_backslashes(wide(path));
  return usual.size() < MAX_PATH ? usual : long_path(path);
}

std::wstring long_path(const std::string& path) {
  std::string full = replaced(path, "\\", "/");
  if (root_of(full).size() <= 1 || full.starts_with("//?/")) {
    const std::wstring given = wide(path);
    full = own_path(
        text_from([&](wchar_t* to, DWORD room) { return GetFullPathNameW(given.c_str(), room, to, nullptr); }));
  }
  // NUL has become \\.\NUL by now.
  if (full.empty() || full.starts_with("//./")) return with_backslashes(wide(full));
  full = normalized(full);
  if (!full.starts_with("//")) return with_backslashes(wide("//?/" + full));
  return with_backslashes(wide("//?/UNC" + full.substr(1) + (full == root_of(full) ? "/" : "")));
}

std::string own_path(std::wstring_view path) {
  std::string text = replaced(narrow(path), "\\", "/");
  if (text.starts_with("//?/") || text.starts_with("/?\?/")) {
    text.erase(0, 4);
    if (text.starts_with("UNC/")) return "/" + text.substr(3);
    if (!is_absolute(text)) return "//./" + text;  // A volume without a letter.
  }
  if (text.size() > 1 && text[1] == ':') text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string message_for(DWORD error) {
  if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND) return "no such file or directory";
  if (error == ERROR_ACCESS_DENIED) return "permission denied";
  std::wstring text(1024, L'\0');
  text.resize(FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
                             nullptr, error, 0, text.data(), static_cast<DWORD>(text.size()), nullptr));
  std::string message = narrow(text);
  message.erase(message.find_last_not_of(". \r\n") + 1);
  return message.empty() ? "Windows error " + std::to_string(error) : lowered(message.substr(0, 1)) + message.substr(1);
}

bool means_absent(DWORD error) {
  constexpr DWORD errors[] = {ERROR_FILE_NOT_FOUND, ERROR_PATH_NOT_FOUND,       ERROR_INVALID_NAME,
                              ERROR_BAD_PATHNAME,   ERROR_FILENAME_EXCED_RANGE, ERROR_DIRECTORY,
                              ERROR_INVALID_DRIVE,  ERROR_DELETE_PENDING};
  return std::find(std::begin(errors), std::end(errors), error) != std::end(errors);
}

Descriptor open_path(const std::string& path, DWORD access, DWORD flags, DWORD creation) {
  return owned(CreateFileW(long_path(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                           nullptr, creation, flags | (creation == OPEN_EXISTING ? FILE_FLAG_BACKUP_SEMANTICS : 0),
                           nullptr));
}

bool write_all(HANDLE file, std::string_view bytes) {
  constexpr std::size_t most_at_once = 1U << 24U;
  for (DWORD done = 0; !bytes.empty(); bytes.remove_prefix(done)) {
    if (!WriteFile(file, bytes.data(), static_cast<DWORD>(std::min(bytes.size(), most_at_once)), &done, nullptr))
      return false;
  }
  return true;
}

std::optional<FileFacts> facts_of(const Descriptor& file) {
  constexpr std::uint64_t ticks_before_1970 = 116'444'736'000'000'000;
  BY_HANDLE_FILE_INFORMATION all{};
  if (file.number() < 0 || !GetFileInformationByHandle(handle_of(file), &all)) return std::nullopt;
  const std::uint64_t ticks = joined_halves(all.ftLastWriteTime.dwHighDateTime, all.ftLastWriteTime.dwLowDateTime);
  FileFacts facts = {all.dwFileAttributes,
                     joined_halves(all.nFileSizeHigh, all.nFileSizeLow),
                     static_cast<std::int64_t>((ticks - ticks_before_1970) * 100),
                     {all.dwVolumeSerialNumber, joined_halves(all.nFileIndexHigh, all.nFileIndexLow)}};
  // ReFS, and so a Dev Drive, has ids of 128 bits.
  if (FILE_ID_INFO whole{}; GetFileInformationByHandleEx(handle_of(file), FileIdInfo, &whole, sizeof whole)) {
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(whole.FileId);
    if (halves[1] != 0) facts.id = {whole.VolumeSerialNumber ^ halves[1], halves[0]};
  } else if (facts.id.second == 0) {
    // Some network and virtual drives have none.
    facts.id.second = std::hash<std::wstring>()(text_from(
        [&](wchar_t* to, DWORD room) { return GetFinalPathNameByHandleW(handle_of(file), to, room, VOLUME_NAME_NT); }));
  }
  return facts;
}

std::optional<Strings> list_folder(const std::string& folder) {
  WIN32_FIND_DATAW found{};
  const HANDLE search = FindFirstFileExW(long_path(path_in(folder, "*")).c_str(), FindExInfoBasic, &found,
                                         FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
  // Only an empty drive lacks even ".".
  if (search == INVALID_HANDLE_VALUE)
    return GetLastError() == ERROR_FILE_NOT_FOUND ? std::optional(Strings()) : std::nullopt;
  Strings names;
  do {
    std::string name = narrow(&found.cFileName[0]);
    if (name != "." && name != "..") names.push_back(std::move(name));
  } while (FindNextFileW(search, &found));
  const DWORD error = GetLastError();
  FindClose(search);
  SetLastError(error);
  return error == ERROR_NO_MORE_FILES ? std::optional(std::move(names)) : std::nullopt;
}

std::optional<ReparseLink> link_of(const Descriptor& file) {
  std::wstring data(MAXIMUM_REPARSE_DATA_BUFFER_SIZE / sizeof(wchar_t), L'\0');
  DWORD size = 0;
  if (!DeviceIoControl(handle_of(file), FSCTL_GET_REPARSE_POINT, nullptr, 0, data.data(),
                       MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, nullptr))
    return std::nullopt;
  ReparseHeader header{};
  std::memcpy(&header, data.data(), sizeof header);
  const bool is_junction = header.tag == IO_REPARSE_TAG_MOUNT_POINT;
  const std::size_t start = sizeof header + (is_junction ? 0 : sizeof(DWORD)) + header.target_offset;
  if ((!is_junction && header.tag != IO_REPARSE_TAG_SYMLINK) || start + header.target_size > size) return std::nullopt;
  return ReparseLink{own_path(data.substr(start / sizeof(wchar_t), header.target_size / sizeof(wchar_t))), is_junction};
}

bool make_junction(const Descriptor& folder, const std::string& target) {
  const std::wstring name = L"\\??\\" + long_path(target).substr(4);
  const std::wstring label = with_backslashes(wide(target));
  const auto size_of = [](const std::wstring& text) { return static_cast<WORD>(text.size() * sizeof(wchar_t)); };
  std::wstring data = std::wstring(sizeof(ReparseHeader) / sizeof(wchar_t), L'\0') + name + L'\0' + label + L'\0';
  const ReparseHeader header = {.tag = IO_REPARSE_TAG_MOUNT_POINT,
                                .data_size = static_cast<WORD>(size_of(data) - offsetof(ReparseHeader, target_offset)),
                                .target_size = size_of(name),
                                .label_offset = size_of(name + L'\0'),
                                .label_size = size_of(label)};
  std::memcpy(data.data(), &header, sizeof header);
  DWORD unused = 0;
  return DeviceIoControl(handle_of(folder), FSCTL_SET_REPARSE_POINT, data.data(), size_of(data), nullptr, 0, &unused,
                         nullptr);
}

}  // namespace win32
}  // namespace gpuvet
