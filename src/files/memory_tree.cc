// The index is laid out as a file system is: nodes stand for inodes, and one sorted map takes a folder and a name to a
// node. A hard link is a second name for a node, a folder's names are neighbours in the map, and replacing a folder
// drops everything below it in one step.
#include "files/memory_tree.h"

#include <atomic>

#include "util/error.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

class FilePart final : public ByteSource {
 public:
  FilePart(File file, std::uint64_t start, std::uint64_t size) : file_(std::move(file)), start_(start), size_(size) {}

  [[nodiscard]] std::uint64_t size() const override { return size_; }
  std::size_t read_some(std::uint64_t offset, char* into, std::size_t count) const override {
    if (offset >= size_) return 0;
    count = std::min<std::uint64_t>(count, size_ - offset);
    // A short read is passed on, since the rest may be costly and not needed.
    const bool is_there = start_ + offset <= file_.size() && count <= file_.size() - (start_ + offset);
    if (const std::size_t got = is_there ? file_.source()->read_some(start_ + offset, into, count) : 0; got > 0)
      return got;
    file_.read_into(start_ + offset, into, count);
    return count;
  }

 private:
  File file_;
  std::uint64_t start_;
  std::uint64_t size_;
};

// Counts down from the top, so that no two trees share a FileId, and none shares one with a disk.
std::uint64_t unused_device_number() {
  static std::atomic<std::uint64_t> next = UINT64_MAX;
  return --next;
}

}  // namespace

std::unique_ptr<ByteSource> part_of_file(File file, std::uint64_t offset, std::uint64_t size) {
  return std::make_unique<FilePart>(std::move(file), offset, size);
}

IndexedTree::IndexedTree() : device_(unused_device_number()), nodes_(1) {}

std::optional<IndexedTree::NodeNumber> IndexedTree::find(std::string_view path) const {
  NodeNumber number = 0;
  for (std::string& name : words(path, "/")) {
    const auto found = places_.find({number, std::move(name)});
    if (found == places_.end()) return std::nullopt;
    number = found->second;
  }
  return number;
}

bool IndexedTree::allows(NodeNumber number, unsigned access) const {
  return nodes_[number].permissions.allow(user_, access);
}

// Runtimes make the top folder themselves, so its mode does not count.
bool IndexedTree::is_behind_closed_folder(std::string_view path) const {
  if (user_.id == 0) return false;
  NodeNumber number = 0;
  for (std::string& name : words(path, "/")) {
    if (number != 0 && nodes_[number].kind == FileKind::folder && !allows(number, Permissions::search)) return true;
    const auto found = places_.find({number, std::move(name)});
    if (found == places_.end()) break;
    number = found->second;
  }
  return false;
}

FileStatus IndexedTree::status(const std::string& path) const {
  if (is_behind_closed_folder(path)) return {FileKind::denied};
  const std::optional<NodeNumber> number = find(path);
  if (!number) return {};
  const Node& node = nodes_[*number];
  return {node.kind, {device_, *number}, node.size, node.is_executable};
}

LinkStatus IndexedTree::read_link(const std::string& path) const {
  if (is_behind_closed_folder(path)) return {};
  const std::optional<NodeNumber> number = find(path);
  if (!number || !nodes_[*number].is_link) return {std::nullopt, number.has_value()};
  return {link_targets_[nodes_[*number].key], true};
}

Strings IndexedTree::list(const std::string& folder) const {
  const std::optional<NodeNumber> number = find(folder);
  if (!number) throw Error("no such file or directory");
  if (nodes_[*number].kind != FileKind::folder) throw Error("not a directory");
  if (is_behind_closed_folder(folder) || (*number != 0 && !allows(*number, Permissions::read)))
    throw PermissionDenied();
  Strings names;
  for (auto each = places_.lower_bound({*number, ""}); each != places_.end() && each->first.first == *number; ++each)
    names.push_back(each->first.second);
  return names;
}

std::unique_ptr<ByteSource> IndexedTree::open(const std::string& path) const {
  const std::optional<NodeNumber> number = path.empty() ? std::nullopt : find(path);
  if (!number) throw Error("no such file or directory");
  const Node& node = nodes_[*number];
  if (node.kind != FileKind::regular) throw Error("it is not a file");
  if (is_behind_closed_folder(path) || !allows(*number, Permissions::read)) throw PermissionDenied();
  return open_file(node.key, node.size);
}

void IndexedTree::link(Place place, NodeNumber number) {
  if (++entry_count_ > most_entries) throw Error("it has more than 2,000,000 entries");
  // Only the top folder has no name, and nothing replaces it.
  if (place.second.empty()) return;
  const bool is_new = places_.insert_or_assign(std::move(place), number).second;
  if (!is_new) last_folder_path_.clear();
}

IndexedTree::NodeNumber IndexedTree::put(Place place, const Node& node) {
  nodes_.push_back(node);
  link(std::move(place), nodes_.size() - 1);
  return nodes_.size() - 1;
}

// Makes the folders above `path`, and follows the links among them.
IndexedTree::Place IndexedTree::make_place(std::string_view path) {
  constexpr int most_links = 40;  // Linux's own limit
  const std::string plain = rooted(path);
  std::string folder_path = folder_of(plain);
  if (folder_path == last_folder_path_) return {last_folder_, name_of(plain)};
  Strings pending = words(folder_path, "/");
  std::reverse(pending.begin(), pending.end());
  std::vector<NodeNumber> folders = {0};
  for (int links = 0; !pending.empty();) {
    Place place = {folders.back(), std::move(pending.back())};
    pending.pop_back();
    if (place.second == ".." && folders.size() > 1) folders.pop_back();
    if (place.second == ".." || place.second == ".") continue;
    const auto found = places_.find(place);
    const Node* node = found != places_.end() ? &nodes_[found->second] : nullptr;
    if (node == nullptr || !node->is_link) {
      folders.push_back(node != nullptr && node->kind == FileKind::folder ? found->second : put(std::move(place), {}));
      continue;
    }
    if (++links > most_links) throw Error(formatted("its entry {} lies below links that form a loop", path));
    const std::string& target = link_targets_[node->key];
    if (target.starts_with('/')) folders.resize(1);
    const Strings parts = words(target, "/");
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  }
  last_folder_path_ = std::move(folder_path);
  last_folder_ = folders.back();
  return {last_folder_, name_of(plain)};
}

void IndexedTree::index_file(std::string_view path, std::uint64_t key, std::uint64_t size, bool is_executable,
                             Permissions permissions) {
  put(make_place(path), {.kind = FileKind::regular,
                         .is_executable = is_executable,
                         .key = key,
                         .size = size,
                         .permissions = permissions});
}

void IndexedTree::index_folder(std::string_view path, Permissions permissions) {
  Place place = make_place(path);
  const auto found = places_.find(place);
  const bool is_there = found != places_.end() && nodes_[found->second].kind == FileKind::folder;
  nodes_[is_there ? found->second : put(std::move(place), {})].permissions = permissions;
}

void IndexedTree::index_link(std::string_view path, std::string target) {
  // No system could make such a link, and following it for entry after entry would take hours.
  constexpr std::size_t longest_target = 4095;
  if (target.size() > longest_target) throw Error(formatted("its entry {} is a link with too long a target", path));
  link_targets_.push_back(std::move(target));
  put(make_place(path), {.kind = FileKind::special, .is_link = true, .key = link_targets_.size() - 1});
}

void IndexedTree::index_hard_link(std::string_view path, std::string_view target) {
  const auto found = places_.find(make_place(target));
  if (found == places_.end() || nodes_[found->second].kind == FileKind::folder)
    throw Error(formatted("its entry {} is a hard link to {}, which is not among the files before it", path, target));
  const NodeNumber number = found->second;
  link(make_place(path), number);
}

void IndexedTree::index_special(std::string_view path) {
  put(make_place(path), {.kind = FileKind::special, .is_executable = false});
}

void IndexedTree::remove_from_index(std::string_view path) {
  places_.erase(make_place(path));
  last_folder_path_.clear();
}

void IndexedTree::empty_in_index(std::string_view folder) {
  const NodeNumber number = make_place(std::string(folder) + "/any").first;
  places_.erase(places_.lower_bound({number, ""}), places_.lower_bound({number + 1, ""}));
  last_folder_path_.clear();
}

void MemoryTree::add_file(std::string_view path, std::string bytes, bool is_executable) {
  files_.emplace_back(bytes_in_memory(std::move(bytes)));
  index_file(path, files_.size() - 1, files_.back().size(), is_executable);
}

std::unique_ptr<ByteSource> MemoryTree::open_file(std::uint64_t key, std::uint64_t size) const {
  return part_of_file(files_[key], 0, size);
}

}  // namespace gpuvet
