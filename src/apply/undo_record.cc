// An environment is gigabytes, so a record saves its files as hard links. That is enough for installers, which delete
// a file and write a new one. A write into the file itself changes the link too. So the record also lists each file's
// size and time, which shows such a write, and holds true copies of the files where one is likeliest, which undoes it.
#include "apply/undo_record.h"

#include <random>
#include <set>

#include "files/file_system.h"
#include "model/environment_edit.h"
#include "os/disk.h"
#include "os/on_disk.h"
#include "os/writing.h"
#include "util/document.h"
#include "util/error.h"
#include "util/path.h"

namespace gpuvet {
namespace {

constexpr int record_format = 2;

// Installs often fail for lack of space, and an undo needs a little.
void reserve_space(const std::string& folder) {
  constexpr std::uint64_t most_bytes = 4U << 20U;
  constexpr std::uint64_t share_of_free_space = 20;
  // Random, since some file systems compress.
  std::string bytes(std::min<std::uint64_t>(most_bytes, on_disk::free_space(folder) / share_of_free_space), '\0');
  std::generate(bytes.begin(), bytes.end(),
                [random = std::mt19937(std::random_device()())]() mutable { return static_cast<char>(random()); });
  replace_file(folder + "/reserve", bytes);
}

// Whether all the files in a folder are new, and it is not just an empty folder that somebody made.
bool is_filled_anew(const std::string& folder, const Listing& now, const Listing& changes) {
  const std::string start = folder + "/";
  const auto is_in_folder = [&](auto entry) { return entry != now.end() && entry->first.starts_with(start); };
  for (auto each = now.lower_bound(start); is_in_folder(each); ++each) {
    if (!each->second.is_folder() && !changes.contains(each->first)) return false;
  }
  const auto changed = changes.lower_bound(start);
  return changed != changes.end() && changed->first.starts_with(start);
}

Listing numbered_trees_in(const std::string& folder, std::size_t count) {
  Listing listing;
  for (std::size_t i = 0; i < count; ++i) add_tree(path_in(folder, std::to_string(i)), std::to_string(i), {}, listing);
  return listing;
}

}  // namespace

// Roots are stored relative to the journal, so that a copy of an environment never undoes anything in the original.
void UndoRecord::create(const std::string& folder, const Strings& roots, const Strings& summaries) {
  Strings relative;
  for (const std::string& root : roots) {
    // The slash makes a root that is a link stand for the folder behind it.
    const bool is_linked_folder = state_at(root).is_link() && disk().status(root).kind == FileKind::folder;
    relative.push_back(relative_to(folder_of(folder), root) + (is_linked_folder ? "/" : ""));
  }
  Document json = Document::table().set("format", Document::number(record_format));
  replace_file(folder + "/record.json", to_json(json.set("fixes", summaries).set("roots", relative)));
  write_listing(folder + "/before.list", {});
  UndoRecord record(folder);
  record.save_links();
  record.save_copies();
  reserve_space(folder);
  write_listing(folder + "/before.list", record.before_);
}

UndoRecord::UndoRecord(std::string folder) : folder_(std::move(folder)) {
  const std::string path = folder_ + "/record.json";
  const Document json = parse_json(FileSystem(disk()).read_text(path).value_or(""), path);
  if (json["format"].integer() > record_format) throw Error(path + " was written by a newer gpuvet");
  summaries_ = json["fixes"].texts();
  for (const std::string& root : json["roots"].texts())
    roots_.push_back(normalized(path_in(folder_of(folder_), root)) + (root.ends_with('/') ? "/" : ""));
  if (json["format"].integer() == 1) {
    read_format_1();
    return;
  }
  before_ = read_listing(folder_ + "/before.list");
  if (state_at(folder_ + "/after.list").exists()) after_ = read_listing(folder_ + "/after.list");
}

// Format 1 has no listings, only the links in before/ and, once the fix had ended, in after/. Those cannot show who
// wrote a file, so only the hook, if it is no newer than after/ itself, counts as the fix's.
void UndoRecord::read_format_1() {
  before_ = numbered_trees_in(folder_ + "/before", roots_.size());
  // Its folders were made anew, so their modes tell nothing.
  for (auto& [key, state] : before_) {
    if (const FileState now = state.is_folder() ? state_at(live_path(key)) : FileState(); now.is_folder()) state = now;
  }
  const FileState ended = state_at(folder_ + "/after");
  if (!ended.exists()) return;
  after_ = numbered_trees_in(folder_ + "/after", roots_.size());
  for (auto& [key, state] : *after_) {
    const bool is_hook =
        name_of(live_path(key)).starts_with(std::string(hook_module) + ".") && state.modified <= ended.modified;
    state.is_from_fix = is_hook || is_bytecode(key) || state.is_folder();
  }
  for (const auto& [key, state] : before_) {
    if (!state.is_folder() || !state_at(live_path(key)).exists()) after_->try_emplace(key);
  }
}

void UndoRecord::release_reserve() const { on_disk::remove(folder_ + "/reserve"); }

void UndoRecord::save_links() {
  on_disk::create_folders(folder_ + "/before");
  for (const auto& [key, state] : scan()) {
    if (state.is_folder()) on_disk::create_folder(link_path(key));
    if (state.is_folder() || state.is_link()) {
      before_[key] = state;
      continue;
    }
    const std::string path = live_path(key);
    const std::string link = link_path(key);
    // Some file systems have no hard links, and Linux may forbid one to another user's file.
    if (!succeeds([&] { on_disk::create_hard_link(path, link); }) && state_at(path).is_file() &&
        on_disk::may_read(path))
      on_disk::copy_exactly(path, link);
    const FileState saved = state_at(link);
    if (saved.exists() || state_at(path).exists()) before_[key] = saved.exists() ? saved : state;
  }
}

// Scripts, .pth files and conda's history lie near the top. Copying every small file as well would take a minute.
void UndoRecord::save_copies() const {
  constexpr std::size_t most_files = 500;
  constexpr std::uint64_t most_bytes = 64U << 20U;
  constexpr std::uint64_t share_of_free_space = 10;
  std::vector<std::tuple<std::ptrdiff_t, std::uint64_t, std::string>> files;
  for (const auto& [key, state] : before_) {
    const bool is_appended_to = is_conda_history(key) || key.ends_with(".pth");
    if (state.is_file() && !is_bytecode(key))
      files.emplace_back(is_appended_to ? 0 : std::count(key.begin(), key.end(), '/'), state.size, key);
  }
  std::sort(files.begin(), files.end());
  files.resize(std::min(files.size(), most_files));
  std::uint64_t room = std::min<std::uint64_t>(most_bytes, on_disk::free_space(folder_) / share_of_free_space);
  for (const auto& [depth, size, key] : files) {
    const bool is_linked = state_at(link_path(key)).id == state_at(live_path(key)).id;
    if (size > room || !is_linked || !on_disk::may_read(link_path(key))) continue;
    room -= size;
    on_disk::create_folders(folder_of(copy_path(key)));
    on_disk::copy_exactly(link_path(key), copy_path(key));
  }
}

std::string UndoRecord::live_path(const std::string& key) const {
  const std::size_t slash = key.find('/');
  const auto number = static_cast<std::size_t>(parse_integer(key.substr(0, slash)).value_or(-1));
  if (number >= roots_.size()) throw Error(folder_ + " is damaged");
  return slash == std::string::npos ? roots_[number]
                                    : roots_[number] + key.substr(slash + (roots_[number].ends_with('/') ? 1 : 0));
}

Listing UndoRecord::scan() const {
  const std::string journal = folder_of(folder_);
  Listing listing;
  for (std::size_t i = 0; i < roots_.size(); ++i) {
    // A base conda has its other environments and its downloads inside it.
    add_tree(roots_[i], std::to_string(i),
             {journal, kept_folder_of(journal), path_in(roots_[i], "envs"), path_in(roots_[i], "pkgs")}, listing);
  }
  return listing;
}

bool UndoRecord::was_written_in_place(const std::string& key) const {
  const FileState link = before(key).is_file() ? state_at(link_path(key)) : FileState();
  return link.exists() && !link.has_stamp_of(before(key));
}

bool UndoRecord::is_as_before(const std::string& key, const FileState& now) const {
  const FileState& earlier = before(key);
  if ((now.mode & on_disk::type_bits) != (earlier.mode & on_disk::type_bits)) return false;
  if (!now.is_file()) return now.mode == earlier.mode && now.content == earlier.content;
  if (!now.has_stamp_of(earlier)) return false;
  const FileState link = state_at(link_path(key));
  if (!link.exists() || now.id == link.id) return true;
  // Two builds of a conda package can have files of the same size and time.
  return now.mode == earlier.mode &&
         content_of(live_path(key)) == content_of(was_written_in_place(key) ? copy_path(key) : link_path(key));
}

Listing UndoRecord::changes_in(const Listing& now, Authorship authorship) const {
  Listing changes;
  for (const auto& [key, state] : before_) {
    if (!now.contains(key)) changes[key] = {};
  }
  Strings all_paths;
  Strings changed_paths;
  for (const auto& [key, state] : now) {
    all_paths.push_back(live_path(key));
    if (is_as_before(key, state) && !was_written_in_place(key)) continue;
    changes[key] = state;
    changed_paths.push_back(all_paths.back());
  }
  authorship.read_package_records(changed_paths, all_paths);
  std::set<FileId> replaced_files;
  for (const auto& [key, state] : changes) {
    if (before(key).is_file() && !was_written_in_place(key)) replaced_files.insert(state_at(link_path(key)).id);
  }
  for (auto& [key, state] : changes) {
    const std::string path = live_path(key);
    if (state.is_file() && authorship.knows(path) && !is_bytecode(key)) state.content = content_of(path);
    // pip renames what it is about to remove to ~NAME, and an interrupted one leaves it there.
    const bool is_put_away = mentions(key, "/~") && replaced_files.contains(state.id);
    // No record lists folders, but one is only ever deleted when it is empty.
    state.is_from_fix = state.is_folder() ? is_filled_anew(key, now, changes) || name_of(key) == "__pycache__"
                                          : is_bytecode(key) || is_put_away || authorship.wrote(path, state);
  }
  return changes;
}

void UndoRecord::finish(Listing changes) {
  for (auto& [key, state] : changes) {
    if (state.is_file() && state.content.empty() && !is_bytecode(key)) state.content = content_of(live_path(key));
  }
  write_listing(folder_ + "/after.list", changes);
  after_ = std::move(changes);
  std::for_each(before_.rbegin(), before_.rend(), [&](const auto& each) {
    if (after_->contains(each.first)) return;
    // A folder stays if something in it is still needed.
    succeeds([&] { on_disk::remove(link_path(each.first)); });
    succeeds([&] { on_disk::remove(copy_path(each.first)); });
  });
}

}  // namespace gpuvet
