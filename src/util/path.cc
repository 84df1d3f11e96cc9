#include "util/path.h"

#include <algorithm>

namespace gpuvet {
namespace {

constexpr std::size_t drive_size = 3;

bool starts_with_drive(std::string_view path) {
  if (path.size() < drive_size || path[1] != ':' || path[2] != '/') return false;
  return (path[0] >= 'A' && path[0] <= 'Z') || (path[0] >= 'a' && path[0] <= 'z');
}

}  // namespace

std::string_view root_of(std::string_view path) {
  if (starts_with_drive(path)) return path.substr(0, drive_size);
  if (!path.starts_with('/')) return {};
  const std::size_t share = path.starts_with("//") ? path.find('/', 2) : std::string_view::npos;
  if (share == std::string_view::npos || share == 2) return path.substr(0, 1);
  const std::string_view root = path.substr(0, path.find('/', share + 1));
  return root.ends_with('/') || root.ends_with("/.") || root.ends_with("/..") ? path.substr(0, 1) : root;
}

bool is_absolute(std::string_view path) { return path.starts_with('/') || starts_with_drive(path); }

bool is_top(std::string_view folder) { return folder == folder_of(folder); }

std::string folder_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, starts_with_drive(path) ? drive_size : 1)));
}

std::string name_of(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string path_in(std::string_view folder, std::string_view name) {
  if (is_absolute(name)) return std::string(name);
  if (name.empty()) return std::string(folder);
  std::string path;
  path.reserve(folder.size() + name.size() + 1);
  path.append(folder).append(folder.ends_with('/') ? "" : "/").append(name);
  return path;
}

std::string normalized(std::string_view absolute_path) {
  const std::string_view root = root_of(absolute_path);
  if (root.size() <= 1) return rooted(absolute_path);
  const std::string rest = rooted(absolute_path.substr(root.size()));
  return std::string(root) + (rest == "/" ? "" : rest.substr(root.ends_with('/') ? 1 : 0));
}

std::string rooted(std::string_view path) {
  std::string kept;
  kept.reserve(path.size() + 1);
  for (std::size_t start = 0; start < path.size();) {
    const std::string_view part = path.substr(start, path.find('/', start) - start);
    start += part.size() + 1;
    if (part == "..") {
      kept.resize(kept.empty() ? 0 : kept.rfind('/'));
    } else if (!part.empty() && part != ".") {
      kept.append("/").append(part);
    }
  }
  return kept.empty() ? "/" : kept;
}

std::string relative_to(std::string_view folder, std::string_view path) {
  if (root_of(folder) != root_of(path)) return std::string(path);
  std::string way_up;
  std::string top(folder);
  for (; !is_inside(path, top) && !is_top(top); top = folder_of(top)) way_up += "../";
  std::string way = way_up + rooted(path.substr(top.size())).substr(1);
  if (way.ends_with('/')) way.pop_back();
  return way.empty() ? "." : way;
}

bool is_inside(std::string_view path, std::string_view folder) {
  if (folder.empty() || !path.starts_with(folder)) return false;
  return path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/';
}

}  // namespace gpuvet
