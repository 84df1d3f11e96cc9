// The part of FileSystem for a slow tree, where the time goes to round trips that follow one another. Callers say what
// they are about to ask, and those calls then wait side by side. Only the tree is touched on other threads.
#include "files/file_system.h"
#include "util/path.h"

namespace gpuvet {

// By the listing of a folder above it. A name that differs only in case may be the same file, as on a disk of Windows.
bool FileSystem::is_known_to_be_absent(const std::string& path) const {
  if (!is_absolute(path) || is_top(path) || path.ends_with('/') || tree_->is_windows_disk()) return false;
  const std::string folder = folder_of(path);
  const std::string name = name_of(path);
  const auto& known = expected_.contains(folder) ? expected_ : statuses_;
  const auto parent = known.find(folder);
  if (parent == known.end()) return is_known_to_be_absent(folder);
  if (parent->second.kind != FileKind::folder)
    return parent->second.kind == FileKind::absent && parent->second.problem.empty();
  const auto listed = folders_.find(parent->second.id);
  // An automounter's folder lists only what is mounted already. It claims no size, like those of /proc. File
  // servers hide folders such as .snapshot.
  if (listed == folders_.end() || listed->second.names.empty() || parent->second.size == 0 || name.starts_with('.'))
    return false;
  return !any(listed->second.names, [&](const std::string& each) { return equal_but_for_case(each, name); });
}

void FileSystem::expect_statuses(const Strings& paths) {
  const Threads* threads = tree_->threads_for_waiting();
  if (threads == nullptr) return;
  std::vector<std::pair<std::string, FileStatus*>> jobs;
  Strings wanted = paths;
  std::erase_if(wanted,
                [&](const std::string& path) { return statuses_.contains(path) || is_known_to_be_absent(path); });
  for (const std::string& path : wanted) {
    std::string real = in_tree(path);
    if (!real.empty() && !expected_.contains(path)) jobs.emplace_back(std::move(real), &expected_[path]);
  }
  threads->for_each_index(jobs.size(), [&](std::size_t i) { *jobs[i].second = tree_->status(jobs[i].first); });
}

void FileSystem::expect_listings(const Strings& folders) {
  const Threads* threads = tree_->threads_for_waiting();
  if (threads == nullptr) return;
  expect_statuses(folders);
  std::vector<std::pair<std::string, Folder*>> jobs;
  for (const std::string& path : folders) {
    const FileStatus found = statuses_.contains(path) ? statuses_.at(path) : ask_status(path);
    if (found.kind == FileKind::folder && !std::exchange(folders_[found.id].is_read, true))
      jobs.emplace_back(in_tree(path), &folders_[found.id]);
  }
  threads->for_each_index(jobs.size(), [&](std::size_t i) { fill(*jobs[i].second, jobs[i].first); });
}

// Each part of a path may be a link. What is learnt about a path that turns out to lead through one is never used.
void FileSystem::expect_real_paths(const Strings& paths) const {
  const Threads* threads = tree_->threads_for_waiting();
  if (threads == nullptr || is_image_ || !tree_->follows_links()) return;
  std::vector<std::pair<const std::string, LinkStatus>*> jobs;
  for (const std::string& path : paths) {
    for (std::string part = plain(path); is_absolute(part) && !is_top(part); part = folder_of(part)) {
      if (const auto [entry, is_new] = links_.try_emplace(part); is_new) jobs.push_back(&*entry);
    }
  }
  threads->for_each_index(jobs.size(), [&](std::size_t i) { jobs[i]->second = tree_->read_link(jobs[i]->first); });
}

}  // namespace gpuvet
