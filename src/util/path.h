#pragma once

#include <string>
#include <string_view>

// Paths as text. Nothing here touches the disk, so ".." is only right where no link precedes it.
// A Windows path has forward slashes too: C:/Users/me/venv, or //server/share/venv.
namespace gpuvet {

/// "/", "C:/" or "//server/share"; empty if `path` is relative.
std::string_view root_of(std::string_view path);
bool is_absolute(std::string_view path);
/// "/" and "C:/" are their own folders.
std::string folder_of(std::string_view path);
/// Whether `folder_of` can go no higher.
bool is_top(std::string_view folder);
std::string name_of(std::string_view path);
/// `name` inside `folder`; an absolute `name` stays as it is.
std::string path_in(std::string_view folder, std::string_view name);
/// Without ".", ".." and doubled slashes. Its root stays.
std::string normalized(std::string_view absolute_path);
/// The same where there are no drives or shares, as in an archive or an image. The result starts with one slash.
std::string rooted(std::string_view path);
/// The way from `folder` to `path`, which are normalized. On another drive, that is `path` itself.
std::string relative_to(std::string_view folder, std::string_view path);
bool is_inside(std::string_view path, std::string_view folder);

}  // namespace gpuvet
