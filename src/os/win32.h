#pragma once

// What the *_win32.cc files share.

#define NOGDI
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <optional>
#include <string>

#include "files/file_tree.h"
#include "os/descriptor.h"

namespace gpuvet::win32 {

std::wstring wide(std::string_view utf8);
std::string narrow(std::wstring_view utf16);

/// With backslashes, as other programs expect a path.
std::wstring usual_path(const std::string& path);
/// The absolute \\?\ form, which has no limit of 260 characters whatever the registry says.
std::wstring long_path(const std::string& path);
/// From either of those forms to gpuvet's.
std::string own_path(std::wstring_view path);

/// The result of a call that fills a buffer, and returns the length or else the room that it needs.
template <class Call>
std::wstring text_from(const Call& call) {
  std::wstring text(MAX_PATH, L'\0');
  DWORD size = 0;
  while ((size = call(text.data(), static_cast<DWORD>(text.size()))) >= text.size()) text.resize(2 * size);
  text.resize(size);
  return text;
}

/// In lower case and without a full stop, to stand in a sentence.
std::string message_for(DWORD error = GetLastError());
bool means_absent(DWORD error);

// Only 32 bits of a handle count, as Microsoft documents.
inline Descriptor owned(HANDLE handle) { return Descriptor(handle == nullptr ? -1 : HandleToLong(handle)); }
inline HANDLE handle_of(const Descriptor& descriptor) { return LongToHandle(descriptor.number()); }

/// Opens a file or folder without keeping anybody from using, renaming or deleting it. Its number is negative, and
/// GetLastError tells why, if that fails.
Descriptor open_path(const std::string& path, DWORD access, DWORD flags = 0, DWORD creation = OPEN_EXISTING);
bool write_all(HANDLE file, std::string_view bytes);

struct FileFacts {
  DWORD attributes = 0;
  std::uint64_t size = 0;
  std::int64_t modified = 0;  ///< In nanoseconds since 1970.
  FileId id;
};
std::optional<FileFacts> facts_of(const Descriptor& file);
/// Nothing, with GetLastError set, if it cannot be listed.
std::optional<Strings> list_folder(const std::string& folder);

struct ReparseLink {
  std::string target;
  bool is_junction = false;
};
/// For a file opened with FILE_FLAG_OPEN_REPARSE_POINT. Other reparse points, such as OneDrive's, are no links.
std::optional<ReparseLink> link_of(const Descriptor& file);
/// Turns an empty folder into a junction.
bool make_junction(const Descriptor& folder, const std::string& target);

}  // namespace gpuvet::win32
