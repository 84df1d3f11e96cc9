// A FileTree on libsquashfuse, which is here and not in the core because it reads from a file descriptor by itself. The
// library trusts some numbers in the image, so those are tested before it gets to use them.
#include "os/squashfs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <bit>
#include <climits>
#include <map>
#include <mutex>

#include "os/descriptor.h"
#include "util/error.h"
#include "util/path.h"

// Last, since it defines macros with names such as VERSION.
extern "C" {
#include <squashfuse/squashfuse.h>
}

namespace gpuvet {
namespace {

constexpr const char* damaged = "the squashfs is damaged";
// A squashfs names no user. Whoever starts it is its user, and some runtimes then make them the owner of every file.
constexpr const char* only_for_owner = "not every user may read it, and the image does not say who runs it";

/// The library's state, which the tree and its open files share. Use it only under `mutex`.
struct Volume {
  Volume(const std::string& path, std::uint64_t offset)
      : descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat facts {};
    if (fstat(descriptor.number(), &facts) != 0) throw Error("it cannot be opened");
    const sqfs_err status = sqfs_init(&fs, descriptor.number(), offset);
    const bool is_short = fs.sb.bytes_used > static_cast<std::uint64_t>(facts.st_size) - offset;
    const bool has_sound_blocks = std::has_single_bit(fs.sb.block_size) && fs.sb.block_size <= SQUASHFS_FILE_MAX_SIZE;
    if (status == SQFS_OK && !is_short && has_sound_blocks) return;
    if (status == SQFS_OK) sqfs_destroy(&fs);
    if (status == SQFS_BADCOMP) throw Error("its kind of compression cannot be read; gzip, xz and zstd can");
    if (status == SQFS_BADVERSION) throw Error("it is not a squashfs of version 4");
    throw Error(is_short ? "it is cut short: it ends at byte " + std::to_string(facts.st_size) : damaged);
  }
  Volume(const Volume&) = delete;
  Volume& operator=(const Volume&) = delete;
  ~Volume() { sqfs_destroy(&fs); }

  /// Once any part has proved damaged, every later use fails too.
  void require_sound(bool is_sound) {
    is_damaged = is_damaged || !is_sound;
    if (is_damaged) throw Error(damaged);
  }

  Descriptor descriptor;
  sqfs fs{};
  bool is_damaged = false;
  std::mutex mutex;
};

// NOLINTBEGIN(cppcoreguidelines-pro-type-union-access): an inode's mode says which part of the union it has.
std::uint64_t size_of(const sqfs_inode& inode) { return S_ISREG(inode.base.mode) ? inode.xtra.reg.file_size : 0; }

bool has_sound_tail(const sqfs& fs, const sqfs_inode& inode) {
  const auto& file = inode.xtra.reg;
  return file.frag_idx == SQUASHFS_INVALID_FRAG ||
         (file.frag_idx < fs.sb.fragments && file.frag_off + file.file_size % fs.sb.block_size <= fs.sb.block_size);
}
// NOLINTEND(cppcoreguidelines-pro-type-union-access)

class SquashedFile final : public ByteSource {
 public:
  SquashedFile(std::shared_ptr<Volume> volume, const sqfs_inode& inode) : volume_(std::move(volume)), inode_(inode) {}

  [[nodiscard]] std::uint64_t size() const override { return size_of(inode_); }
  std::size_t read_some(std::uint64_t offset, char* into, std::size_t count) const override {
    if (offset >= size() || count == 0) return 0;
    auto got = static_cast<sqfs_off_t>(std::min<std::uint64_t>(count, size() - offset));
    sqfs_inode inode = inode_;
    const std::lock_guard lock(volume_->mutex);
    volume_->require_sound(sqfs_read_range(&volume_->fs, &inode, static_cast<sqfs_off_t>(offset), &got, into) ==
                           SQFS_OK);
    return static_cast<std::size_t>(got);
  }

 private:
  std::shared_ptr<Volume> volume_;
  sqfs_inode inode_;
};

class SquashfsTree final : public FileTree {
 public:
  explicit SquashfsTree(std::shared_ptr<Volume> volume) : volume_(std::move(volume)) { static_cast<void>(list("/")); }

  [[nodiscard]] FileStatus status(const std::string& path) const override {
    const std::lock_guard lock(volume_->mutex);
    try {
      bool is_public = true;
      const std::optional<sqfs_inode> inode = find(path, &is_public);
      if (!inode) return {};
      const mode_t mode = inode->base.mode;
      const FileKind other = S_ISDIR(mode) ? FileKind::folder : FileKind::special;
      return {S_ISREG(mode) ? FileKind::regular : other,
              {device_, inode->base.inode_number},
              size_of(*inode),
              (mode & S_IXUSR) != 0,
              is_public ? "" : only_for_owner};
    } catch (const Error& error) {
      return {.problem = error.what()};
    }
  }

  [[nodiscard]] LinkStatus read_link(const std::string& path) const override {
    const std::lock_guard lock(volume_->mutex);
    try {
      std::optional<sqfs_inode> inode = find(path);
      if (!inode || !S_ISLNK(inode->base.mode)) return {std::nullopt, inode.has_value()};
      std::string target(PATH_MAX, '\0');
      std::size_t size = target.size();
      volume_->require_sound(sqfs_readlink(&volume_->fs, &*inode, target.data(), &size) == SQFS_OK);
      target.resize(target.find('\0'));
      return {target, true};
    } catch (const Error&) {
      return {};  // `status` tells.
    }
  }

  [[nodiscard]] Strings list(const std::string& folder) const override {
    const std::lock_guard lock(volume_->mutex);
    const std::optional<sqfs_inode> inode = find(folder);
    if (!inode || !S_ISDIR(inode->base.mode)) throw Error(inode ? "not a directory" : "no such file or directory");
    Strings names;
    for (const auto& [name, id] : entries_of(*inode)) names.push_back(name);
    return names;
  }

  [[nodiscard]] std::unique_ptr<ByteSource> open(const std::string& path) const override {
    const std::lock_guard lock(volume_->mutex);
    const std::optional<sqfs_inode> inode = path.empty() ? std::nullopt : find(path);
    if (!inode || !S_ISREG(inode->base.mode)) throw Error(inode ? "it is not a file" : "no such file or directory");
    volume_->require_sound(has_sound_tail(volume_->fs, *inode));
    return std::make_unique<SquashedFile>(volume_, *inode);
  }

 private:
  using Entries = std::map<std::string, sqfs_inode_id>;

  [[nodiscard]] sqfs_inode inode_of(sqfs_inode_id id) const {
    constexpr sqfs_inode_id offset_bits = 0xffff;
    sqfs_inode inode{};
    volume_->require_sound((id & offset_bits) < SQUASHFS_METADATA_SIZE &&
                           sqfs_inode_get(&volume_->fs, &inode, id) == SQFS_OK);
    return inode;
  }

  const Entries& entries_of(sqfs_inode folder) const {
    if (const auto known = folders_.find(folder.base.inode_number); known != folders_.end()) return known->second;
    // The library copies a name of any length that 16 bits can state.
    std::string name(UINT16_MAX + 2, '\0');
    sqfs_dir cursor{};
    sqfs_dir_entry entry{};
    sqfs_dentry_init(&entry, name.data());
    sqfs_err status = sqfs_dir_open(&volume_->fs, &folder, &cursor, 0);
    Entries entries;
    while (status == SQFS_OK && sqfs_dir_next(&volume_->fs, &cursor, &entry, &status))
      entries.emplace(name.substr(0, sqfs_dentry_name_size(&entry)), sqfs_dentry_inode(&entry));
    volume_->require_sound(status == SQFS_OK);
    return folders_[folder.base.inode_number] = std::move(entries);
  }

  /// Clears `is_public` if not every user may reach and read it. Runtimes make the top folder themselves.
  [[nodiscard]] std::optional<sqfs_inode> find(const std::string& path, bool* is_public = nullptr) const {
    sqfs_inode inode = inode_of(sqfs_inode_root(&volume_->fs));
    for (const std::string& name : words(path, "/")) {
      if (!S_ISDIR(inode.base.mode)) return std::nullopt;
      const Entries& entries = entries_of(inode);
      const auto found = entries.find(name);
      if (found == entries.end()) return std::nullopt;
      inode = inode_of(found->second);
      const mode_t needed = S_ISDIR(inode.base.mode) ? S_IXOTH : S_IROTH;
      if (is_public != nullptr && (inode.base.mode & needed) == 0) *is_public = false;
    }
    return inode;
  }

  // Far from the numbers of disks, and from those that trees in memory count down from the top.
  static inline std::atomic<std::uint64_t> next_device = std::uint64_t{1} << 63U;

  std::shared_ptr<Volume> volume_;
  std::uint64_t device_ = next_device++;
  mutable std::map<std::uint32_t, Entries> folders_;
};

}  // namespace

std::unique_ptr<FileTree> squashfs_tree(const std::string& path, std::uint64_t offset) {
  return std::make_unique<SquashfsTree>(std::make_shared<Volume>(path, offset));
}

}  // namespace gpuvet
