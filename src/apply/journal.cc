#include "apply/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/document.h"
#include "base/error.h"
#include "base/file_system.h"
#include "base/format.h"
#include "base/writing.h"

namespace gpuvet {
namespace {

namespace fs = std::filesystem;

template <class Action>
auto reporting(Action action) {
  try {
    return action();
  } catch (const fs::filesystem_error& error) {
    throw Error(formatted("{}: {}", error.path1().string(), lowered(error.code().message())));
  }
}

bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }
bool is_real_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

bool is_same(const fs::path& a, const fs::path& b) {
  struct stat one {};
  struct stat other {};
  if (lstat(a.c_str(), &one) != 0 || lstat(b.c_str(), &other) != 0 || one.st_mode != other.st_mode) return false;
  if (S_ISLNK(one.st_mode)) return fs::read_symlink(a) == fs::read_symlink(b);
  return std::tie(one.st_size, one.st_mtim.tv_sec, one.st_mtim.tv_nsec) ==
         std::tie(other.st_size, other.st_mtim.tv_sec, other.st_mtim.tv_nsec);
}

void duplicate(const fs::path& from, const fs::path& to) {
  if (fs::is_symlink(from)) return fs::copy_symlink(from, to);
  // conda appends to its history in place, and some file systems have no hard links.
  std::error_code no_link;
  if (from.filename() != "history") fs::create_hard_link(from, to, no_link);
  if (is_there(to) || !fs::is_regular_file(from)) return;
  fs::copy_file(from, to);
  fs::last_write_time(to, fs::last_write_time(from));
}

/// One root of a record: the live files, and their earlier and later states.
struct Tree {
  fs::path live;
  fs::path before;
  fs::path after;
  std::vector<fs::path> skipped;

  [[nodiscard]] Tree child(const fs::path& name) const { return {live / name, before / name, after / name, skipped}; }

  // A folder is visited before what is in it.
  template <class Visit>
  void walk(fs::path Tree::*side, const Visit& visit) const {
    if (!is_there(this->*side) || contains(skipped, live)) return;
    const bool is_folder = is_real_folder(this->*side);
    visit(*this, is_folder);
    if (!is_folder) return;
    std::vector<fs::path> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(this->*side))
      names.push_back(entry.path().filename());
    for (const fs::path& name : names) child(name).walk(side, visit);
  }
};

struct Record {
  Strings summaries;
  std::vector<Tree> trees;
};

// Roots are stored relative to the journal, so that a copy of an environment never undoes anything in the original.
Record read_record(const fs::path& journal, const fs::path& folder, const char* after = "after") {
  const std::string path = folder / "record.json";
  const Document json = parse_json(FileSystem().read_text(path).value_or(""), path);
  if (json["format"].integer() != 1) throw Error(path + " was written by a newer gpuvet");
  Record record = {json["fixes"].texts(), {}};
  for (const std::string& root : json["roots"].texts()) {
    const std::string number = std::to_string(record.trees.size());
    const fs::path live = (journal / root).lexically_normal();
    // A base conda has its other environments and its downloads inside it.
    record.trees.push_back(
        {live, folder / "before" / number, folder / after / number, {journal, live / "envs", live / "pkgs"}});
  }
  return record;
}

bool is_bytecode(const fs::path& path) { return path.parent_path().filename() == "__pycache__"; }

void require_untouched(const Tree& tree) {
  const auto check = [](const Tree& at, bool is_folder) {
    if (is_folder || !is_there(at.live) || is_bytecode(at.live) || is_same(at.live, at.before) ||
        is_same(at.live, at.after))
      return;
    if (is_real_folder(at.live) && (is_real_folder(at.before) || is_real_folder(at.after))) return;
    throw Error(formatted("{} was changed after the fix, so nothing was undone. Remove or reinstall its package first",
                          at.live.string()));
  };
  tree.walk(&Tree::after, check);
  tree.walk(&Tree::before, check);
}

void restore(const Tree& tree) {
  std::vector<fs::path> new_folders;
  tree.walk(&Tree::after, [&](const Tree& at, bool is_folder) {
    if (is_folder && !is_real_folder(at.before)) new_folders.push_back(at.live);
    if (!is_folder && !is_real_folder(at.live) && !is_same(at.live, at.before)) fs::remove(at.live);
  });
  std::reverse(new_folders.begin(), new_folders.end());
  for (const fs::path& folder : new_folders) {
    if (!is_real_folder(folder)) continue;
    fs::remove_all(folder / "__pycache__");
    if (fs::is_empty(folder)) fs::remove(folder);
  }
  tree.walk(&Tree::before, [](const Tree& at, bool is_folder) {
    if (is_folder) {
      fs::create_directories(at.live);
    } else if (!is_same(at.live, at.before)) {
      fs::remove(at.live);
      duplicate(at.before, at.live);
    }
  });
}

void remove_whole(const fs::path& record) {
  const fs::path hidden = record.parent_path() / "discarded";
  fs::remove_all(hidden);
  fs::rename(record, hidden);
  fs::remove_all(hidden);
}

}  // namespace

Journal::Journal(std::string folder) : folder_(std::move(folder)) {
  reporting([&] { fs::create_directories(folder_); });
  lock_ = Descriptor(open((folder_ + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE));
  if (lock_.number() < 0) throw Error("cannot write to " + folder_);
  // Some cluster file systems have no locks; only one that is held counts.
  if (flock(lock_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error("another gpuvet is changing this environment");
}

Journal::~Journal() {
  std::error_code not_empty;
  fs::remove_all(fs::path(folder_) / "draft", not_empty);
  fs::remove(fs::path(folder_) / "lock", not_empty);
  if (fs::remove(folder_, not_empty)) fs::remove(fs::path(folder_).parent_path(), not_empty);
}

int Journal::latest() const {
  std::int64_t number = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
    number = std::max(number, parse_integer(entry.path().filename().string()).value_or(0));
  return static_cast<int>(number);
}

void Journal::begin(const Strings& roots, const Strings& summaries) {
  reporting([&] {
    if (latest() > 0) finish();
    const fs::path draft = fs::path(folder_) / "draft";
    fs::remove_all(draft);
    fs::create_directories(draft / "before");
    Strings relative;
    for (const std::string& root : roots) relative.push_back(fs::path(root).lexically_relative(folder_));
    replace_file(
        draft / "record.json",
        to_json(Document::table().set("format", Document::number(1)).set("fixes", summaries).set("roots", relative)));
    for (const Tree& tree : read_record(folder_, draft).trees) {
      tree.walk(&Tree::live, [](const Tree& at, bool is_folder) {
        is_folder ? static_cast<void>(fs::create_directory(at.before)) : duplicate(at.live, at.before);
      });
    }
    fs::rename(draft, fs::path(folder_) / std::to_string(latest() + 1));
  });
}

void Journal::finish() {
  reporting([&] {
    const fs::path folder = fs::path(folder_) / std::to_string(latest());
    if (is_there(folder / "after")) return;
    fs::remove_all(folder / "draft");
    fs::create_directory(folder / "draft");
    const Record record = read_record(folder_, folder, "draft");
    std::vector<fs::path> unchanged;
    for (const Tree& tree : record.trees) {
      tree.walk(&Tree::live, [&](const Tree& at, bool is_folder) {
        if (is_folder ? is_real_folder(at.before) : is_same(at.live, at.before)) {
          if (!is_folder) unchanged.push_back(at.before);
          return;
        }
        fs::create_directories(is_folder ? at.after : at.after.parent_path());
        if (!is_folder) duplicate(at.live, at.after);
      });
    }
    fs::rename(folder / "draft", folder / "after");
    for (const fs::path& path : unchanged) fs::remove(path);
  });
}

Undone Journal::undo() {
  return reporting([&]() {
    if (latest() == 0) return Undone();
    const fs::path folder = fs::path(folder_) / std::to_string(latest());
    const bool was_finished = is_there(folder / "after");
    finish();
    const Record record = read_record(folder_, folder);
    for (const Tree& tree : record.trees) require_untouched(tree);
    for (const Tree& tree : record.trees) restore(tree);
    Undone undone = {record.summaries, ""};
    // What came after the interruption cannot be told from what the fix wrote, and may be the user's.
    if (!was_finished && !fs::is_empty(folder / "after")) {
      std::string kept = folder_ + "/removed-XXXXXX";
      if (mkdtemp(kept.data()) == nullptr) throw Error("cannot write to " + folder_);
      fs::rename(folder / "after", undone.leftovers = kept);
    }
    remove_whole(folder);
    return undone;
  });
}

}  // namespace gpuvet
