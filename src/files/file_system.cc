#include "files/file_system.h"

#include <memory>

#include "util/error.h"
#include "util/path.h"

namespace gpuvet {
namespace {

bool has_no_wildcard(const std::string& name) { return name.find_first_of("*?[") == std::string::npos; }

// The paths that lead from a folder to a pattern's first wildcard.
Strings way_down(std::string path, const Strings& parts) {
  Strings paths;
  for (std::size_t i = 0; i < parts.size() && has_no_wildcard(parts[i]); ++i) {
    path = path_in(path, parts[i]);
    paths.push_back(path);
  }
  return paths;
}

}  // namespace

FileSystem::FileSystem(const FileTree& tree, const std::optional<std::string>& image_root)
    : tree_(&tree), is_image_(image_root.has_value()), root_(image_root.value_or("")) {
  while (root_.ends_with('/')) root_.pop_back();
}

void FileSystem::focus_on(const std::string& folder) {
  if (focused_) return;
  focused_ = tree_->focused_on(in_tree(folder));
  if (focused_) tree_ = focused_.get();
}

std::string FileSystem::top_of(const std::string& path) const {
  return has_drives() && is_absolute(path) ? std::string(root_of(path)) : "/";
}

std::string FileSystem::plain(const std::string& path) const {
  return path.starts_with('/') && !has_drives() ? rooted(path) : normalized(path);
}

const LinkStatus& FileSystem::link_at(const std::string& path) const {
  const auto [known, is_new] = links_.try_emplace(path);
  if (is_new) known->second = path == "/" ? LinkStatus{.exists = true} : tree_->read_link(root_ + path);
  return known->second;
}

std::optional<std::string> FileSystem::follow_links(const std::string& path) const {
  constexpr int most_links = 40;  // Linux's own limit
  std::string done = "/";
  Strings pending;
  const auto go_to = [&](const std::string& place) {
    const std::string top = top_of(place);
    if (place.starts_with(top)) done = top;
    const Strings parts = words(place.substr(place.starts_with(top) ? top.size() : 0), "/");
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  };
  go_to(path);
  for (int links = 0; !pending.empty();) {
    const std::string next = normalized(path_in(done, pending.back()));
    pending.pop_back();
    const auto& [target, is_there] = link_at(next);
    if (!target) {
      // The kernel cannot come back up from what is not there.
      if ((is_image_ || !tree_->follows_links()) && !is_there && contains(pending, "..")) return next;
      done = next;
      continue;
    }
    if (++links > most_links) return std::nullopt;
    go_to(*target);
  }
  return done;
}

std::string FileSystem::in_tree(const std::string& path) const {
  if (path.empty() || (!is_image_ && tree_->follows_links())) return path;
  const std::optional<std::string> real = follow_links(path);
  return real ? root_ + *real : "";
}

std::string FileSystem::real_path(const std::string& path) const {
  if (tree_->threads_for_waiting() != nullptr) expect_real_paths({path});
  return follow_links(path).value_or(path);
}

std::optional<std::string> FileSystem::link_target(const std::string& path) const {
  const std::string folder = in_tree(folder_of(path));
  return folder.empty() ? std::nullopt : tree_->read_link(path_in(folder, name_of(path))).target;
}

std::string FileSystem::tidy(const std::string& path) {
  std::string shortest = plain(path);
  if (!mentions(path, "/../") || status(folder_of(shortest)).id == status(folder_of(path)).id) return shortest;
  return path_in(real_path(folder_of(path)), name_of(path));
}

// Blames the folder that shuts us out, once, rather than every name tried inside it.
void FileSystem::report_denied(std::string path) {
  while (!is_top(path) && !tree_->status(in_tree(path)).exists()) path = folder_of(path);
  report(plain(path), "permission denied");
}

// A folder stands for all that has its problem only by lying in it.
void FileSystem::report_problem(std::string path, const FileStatus& status) {
  if (status.problem.empty()) return;
  while (status.exists() && !is_top(path) && tree_->status(in_tree(folder_of(path))).problem == status.problem)
    path = folder_of(path);
  report(path, status.problem);
}

FileStatus FileSystem::ask_status(const std::string& path) {
  if (const auto ahead = expected_.find(path); ahead != expected_.end()) return ahead->second;
  if (tree_->threads_for_waiting() != nullptr && is_known_to_be_absent(path)) return {};
  const std::string real = in_tree(path);
  return real.empty() ? FileStatus{FileKind::link_loop} : tree_->status(real);
}

const FileStatus& FileSystem::status(const std::string& path) {
  const auto [entry, is_new] = statuses_.try_emplace(path);
  FileStatus& known = entry->second;
  if (!is_new) return known;
  if (path.empty()) return known;
  known = ask_status(path);
  if (known.kind == FileKind::denied) report_denied(path);
  if (known.kind == FileKind::link_loop) report(plain(path), "its links form a loop");
  report_problem(path, known);
  return known;
}

FileStatus FileSystem::search(const std::string& path) {
  constexpr int misses_worth_a_listing = 3;
  constexpr std::uint64_t largest_listed = 16U << 10U;
  const std::string folder = folder_of(path);
  const FileStatus& parent = status(folder);
  if (parent.kind != FileKind::folder || parent.size > largest_listed || tree_->is_windows_disk()) return status(path);
  Folder& known = folders_[parent.id];
  if (known.misses >= misses_worth_a_listing && known.problem.empty() && !known.index.contains(name_of(path)))
    return {};
  FileStatus found = status(path);
  if (found.kind == FileKind::absent && ++known.misses == misses_worth_a_listing) {
    read_folder(folder);
    known.index.insert(known.names.begin(), known.names.end());
  }
  return found;
}

bool FileSystem::may_read_and_write(const std::string& path) const { return tree_->may_read_and_write(in_tree(path)); }

File FileSystem::open(const std::string& path) {
  const FileStatus& found = status(path);
  if (found.kind == FileKind::link_loop) throw Error("its links form a loop");
  if (found.kind == FileKind::folder) throw Error("it is a folder");
  // Opening a device can have effects, and opening a pipe can wait for ever.
  if (found.kind == FileKind::special) throw Error("it is a pipe, socket or device, not a file");
  return File(tree_->open(in_tree(path)));
}

File Opener::open() {
  if (!path_in_tree.empty()) status = tree->status(path_in_tree);
  if (status.kind != FileKind::regular) throw Error("it is not a file");
  return File(tree->open(path_in_tree));
}

void FileSystem::remember(const Opener& opener) {
  if (opener.status.kind == FileKind::regular && statuses_.try_emplace(opener.path, opener.status).second)
    report_problem(opener.path, opener.status);
}

std::optional<std::string> FileSystem::read_text(const std::string& path, std::size_t limit) {
  if (!exists(path)) return std::nullopt;
  try {
    return open(path).read_start(limit);
  } catch (const Error& error) {
    report(path, error.what());
    return std::nullopt;
  }
}

void FileSystem::read_whole_lines(const std::string& path, std::size_t limit,
                                  const std::function<void(std::string_view)>& take) {
  if (!exists(path)) return;
  try {
    open(path).read_whole_lines(limit, take);
  } catch (const Error& error) {
    report(path, error.what());
  }
}

InputKind FileSystem::input_kind(const std::string& path) {
  try {
    return kind_of_input(open(path));
  } catch (const Error&) {
    return InputKind::other;
  }
}

const std::string& FileSystem::shared_text(const std::string& path) {
  const auto [known, is_new] = texts_.try_emplace(path);
  if (is_new) known->second = read_text(path).value_or("");
  return known->second;
}

void FileSystem::fill(Folder& folder, const std::string& path_in_tree) const {
  try {
    folder.names = tree_->list(path_in_tree);
  } catch (const Error& error) {
    folder.problem = error.what();
  }
}

FileSystem::Folder& FileSystem::read_folder(const std::string& path) {
  Folder& folder = folders_[status(path).id];
  if (!std::exchange(folder.is_read, true)) fill(folder, in_tree(path));
  return folder;
}

const Strings& FileSystem::list(const std::string& folder) {
  static const Strings none;
  if (!is_folder(folder)) return none;
  const Folder& known = read_folder(folder);
  if (!known.problem.empty()) report(plain(folder), known.problem);
  return known.names;
}

Strings FileSystem::glob(const std::string& folder, const std::string& pattern) {
  const std::string top = top_of(pattern);
  const bool is_from_top = pattern.starts_with(top);
  Strings found = {is_from_top ? top : folder};
  const Strings parts = words(pattern.substr(is_from_top ? top.size() : 0), "/");
  if (tree_->threads_for_waiting() != nullptr) expect_statuses(way_down(found.front(), parts));
  for (const std::string& part : parts) {
    Strings deeper;
    for (const std::string& parent : found) {
      if (has_no_wildcard(part)) {
        if (exists(path_in(parent, part))) deeper.push_back(path_in(parent, part));
        continue;
      }
      for (const std::string& name : list(parent)) {
        if (glob_matches(part, name)) deeper.push_back(path_in(parent, name));
      }
    }
    found = std::move(deeper);
  }
  return found;
}

}  // namespace gpuvet
