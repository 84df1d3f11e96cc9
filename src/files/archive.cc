// `each_entry` makes one pass over a package and holds nothing but the entry at hand, so it can read a compressed
// tarball, which no FileTree can. Below it is ArchiveReader, through which libarchive reads every tar.
#include "files/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <cstdio>

#include "files/file_system.h"
#include "files/input_kind.h"
#include "files/tar_entries.h"
#include "files/zip.h"
#include "util/error.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

using TakePiece = std::function<bool(std::string_view)>;
using VisitEntry = std::function<void(const ArchiveEntry&)>;

bool climbs_out(const std::string& name) {
  return name.starts_with('/') || name.starts_with('\\') || (name.size() > 1 && name[1] == ':') ||
         contains(split(name, "/\\"), "..");
}

bool link_leads_out(const ArchiveEntry& entry) {
  Strings kept;
  for (const std::string& part : words(path_in(folder_of(entry.name), entry.link), "/")) {
    if (part == "..") {
      if (kept.empty()) return true;
      kept.pop_back();
    } else if (part != ".") {
      kept.push_back(part);
    }
  }
  return is_absolute(entry.link) || climbs_out(join(kept, "/"));
}

// A hard link names its target from the top of the archive, and a symbolic link from its own folder.
std::string as_symbolic_link(const std::string& name, const std::string& target) {
  if (climbs_out(target)) return "/";
  const Strings from = words(folder_of(rooted(name)), "/");
  const Strings to = words(rooted(target), "/");
  const auto [rest_of_from, rest_of_to] = std::mismatch(from.begin(), from.end(), to.begin(), to.end());
  Strings way(static_cast<std::size_t>(from.end() - rest_of_from), "..");
  way.insert(way.end(), rest_of_to, to.end());
  return way.empty() ? "." : join(way, "/");
}

/// Adds up an archive's entries as they come.
class ArchiveLimits {
 public:
  void admit(const ArchiveEntry& entry) {
    constexpr std::uint64_t gibibyte = 1U << 30U;
    constexpr std::size_t most_entries = 500'000;
    const auto refuse = [&](const char* why) { throw Error(formatted("its entry {} {}", entry.name, why)); };
    if (climbs_out(entry.name)) refuse("climbs out of the archive");
    if (!entry.link.empty() && link_leads_out(entry)) refuse("is a link that leads out of the archive");
    if (entry.size > 4 * gibibyte) refuse("unpacks to more than 4 GiB");
    if ((total_ += entry.size) > 16 * gibibyte) refuse("takes it past 16 GiB unpacked");
    if (++count_ > most_entries) refuse("is past the limit of 500,000 entries");
  }

 private:
  std::uint64_t total_ = 0;
  std::size_t count_ = 0;
};

void each_in_tar(const File& file, ArchiveLimits& limits, const VisitEntry& visit) {
  ArchiveReader tar(file, ArchiveReader::Format::tarball);
  const auto fail = [&] {
    throw Error(formatted("it is not a wheel, jar, conda package or tarball, or is damaged ({})",
                          tar.problem().empty() ? "no reason" : tar.problem()));
  };
  const auto read = [&](const TakePiece& take) {
    if (!tar.read(take)) fail();
  };
  for (ArchiveReader::Step step = tar.next(); step != ArchiveReader::Step::end; step = tar.next()) {
    if (step == ArchiveReader::Step::failed) fail();
    ArchiveEntry entry = {tar.name(), tar.size(), tar.is_executable(), tar.link_target(), read};
    if (!tar.hard_link_target().empty()) entry.link = as_symbolic_link(entry.name, tar.hard_link_target());
    limits.admit(entry);
    entry.name = rooted(entry.name).substr(1);
    if (archive_entry_filetype(tar.header()) == AE_IFREG || !entry.link.empty()) visit(entry);
  }
}

void each_in_zip(const FileTree& files, const File& file, bool is_conda, const VisitEntry& visit) {
  const Zip zip(file);
  ArchiveLimits limits;
  for (const ZipEntry& stored : zip.entries()) limits.admit({stored.name, stored.size});
  for (std::size_t i = 0; i < zip.entries().size(); ++i) {
    const ZipEntry& stored = zip.entries()[i];
    // A link is a file that holds its target, which is how pip and Java unpack it.
    const ArchiveEntry entry = {rooted(stored.name).substr(1), stored.size, stored.is_executable, "",
                                [&](const TakePiece& take) { zip.read(i, take); }};
    if (is_conda && stored.name.ends_with(".tar.zst")) {
      if (const std::optional<File> tar = unpacked(files, entry, [](std::string_view /*start*/) { return true; }))
        each_in_tar(*tar, limits, visit);
    } else if (!stored.name.ends_with('/') && !entry.name.empty()) {
      visit(entry);
    }
  }
}

// Adds what lies in `top`/`folder`, depth first and by name. Links are not followed.
void add_folder_entries(const FileTree& files, const std::string& top, const std::string& folder,
                        std::vector<ArchiveEntry>& found) {
  Strings names;
  try {
    names = files.list(path_in(top, folder));
  } catch (const Error& error) {
    throw Error(formatted("{} {}", error.what(), path_in(top, folder)));
  }
  std::sort(names.begin(), names.end());
  for (const std::string& each : names) {
    const std::string name = folder.empty() ? each : path_in(folder, each);
    const std::string path = path_in(top, name);
    if (const std::optional<std::string> target = files.read_link(path).target) {
      found.push_back({name, 0, false, *target});
      continue;
    }
    const FileStatus status = files.status(path);
    if (status.kind == FileKind::denied) throw Error("permission denied " + path);
    if (!status.problem.empty()) throw Error(status.problem + " " + path);
    if (status.kind == FileKind::folder) add_folder_entries(files, top, name, found);
    if (status.kind != FileKind::regular) continue;
    found.push_back({name, status.size, status.is_executable, "",
                     [&files, path](const TakePiece& take) { FileSystem(files).open(path).read_in_pieces(take); },
                     path});
  }
}

// Where libarchive was built without a decompressor, it would run a program instead, and it warns of that.
void support_built_in_filters(archive* reader) {
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd}) {
    const std::unique_ptr<archive, int (*)(archive*)> trial(archive_read_new(), archive_read_free);
    if (trial && support(trial.get()) == ARCHIVE_OK) support(reader);
  }
}

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

// libarchive converts pax names to the thread's locale, which a program that embeds gpuvet may have set. In the C
// locale that fails for all but ASCII, and libarchive then keeps the bytes, with a warning.
int read_header(archive* reader, archive_entry** header) {
#ifdef LC_ALL_MASK
  static const auto c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const auto own_locale = uselocale(c_locale);
  const int status = archive_read_next_header(reader, header);
  uselocale(own_locale);
  return status;
#else
  return archive_read_next_header(reader, header);  // gpuvet.exe has set its locale to UTF-8.
#endif
}

}  // namespace

void each_entry(const FileTree& files, const std::string& path, const VisitEntry& visit) {
  FileSystem system(files);
  if (system.is_folder(path)) {
    // All is listed first, since a visit may write into the folder.
    std::vector<ArchiveEntry> found;
    add_folder_entries(files, files.follows_links() ? path : system.real_path(path), "", found);
    for (const ArchiveEntry& entry : found) visit(entry);
    return;
  }
  const File file = system.open(path);
  if (kind_of_input(file) == InputKind::zip) return each_in_zip(files, file, path.ends_with(".conda"), visit);
  ArchiveLimits limits;
  each_in_tar(file, limits, visit);
}

std::optional<File> unpacked(const FileTree& files, const ArchiveEntry& entry, const TakePiece& wanted) {
  if (!entry.on_disk.empty()) {
    File file = FileSystem(files).open(entry.on_disk);
    return wanted(file.read_start(4)) ? std::optional(std::move(file)) : std::nullopt;
  }
  std::unique_ptr<ScratchFile> scratch;
  entry.read([&](std::string_view piece) {
    if (!scratch && !wanted(piece)) return false;
    if (!scratch) scratch = files.scratch_file(ScratchPlace::temporary_folder);
    scratch->append(piece);
    return true;
  });
  return scratch ? std::optional(File(std::move(scratch))) : std::nullopt;
}

ArchiveReader::ArchiveReader(File file, Format format)
    : file_(std::move(file)),
      // Those who only list an archive want little more than its headers.
      largest_block_(format == Format::tar ? 8U << 10U : 256U << 10U),
      archive_(archive_read_new(), archive_read_free) {
  if (!archive_) throw std::bad_alloc();
  archive_read_support_format_tar(archive_.get());
  if (format == Format::tarball) support_built_in_filters(archive_.get());

  set_callbacks();
  is_open_ = archive_read_open1(archive_.get()) == ARCHIVE_OK;
  rethrow_read_error();
}

void ArchiveReader::set_callbacks() {
  archive_read_set_callback_data(archive_.get(), this);
  archive_read_set_read_callback(archive_.get(), [](archive* /*unused*/, void* self, const void** block) {
    return static_cast<la_ssize_t>(static_cast<ArchiveReader*>(self)->read_block(block));
  });
  // A skip stops at the end of the file, so that libarchive notices data that is missing.
  archive_read_set_skip_callback(archive_.get(), [](archive* /*unused*/, void* self, la_int64_t count) {
    ArchiveReader& reader = *static_cast<ArchiveReader*>(self);
    const std::uint64_t skipped = std::min(static_cast<std::uint64_t>(count), reader.file_.size() - reader.offset_);
    reader.move_to(reader.offset_ + skipped);
    return static_cast<la_int64_t>(skipped);
  });
  archive_read_set_seek_callback(archive_.get(), [](archive* /*unused*/, void* self, la_int64_t offset, int from) {
    ArchiveReader& reader = *static_cast<ArchiveReader*>(self);
    std::uint64_t target = from == SEEK_END ? reader.file_.size() : 0;
    target += (from == SEEK_CUR ? reader.offset_ : 0) + static_cast<std::uint64_t>(offset);
    if (target > reader.file_.size()) return la_int64_t{ARCHIVE_FATAL};
    reader.move_to(target);
    return static_cast<la_int64_t>(target);
  });
}

void ArchiveReader::move_to(std::uint64_t offset) {
  offset_ = offset;
  block_size_ = 0;
}

// Blocks are small after a jump, and grow while reading goes straight on. libarchive inflates all that it is given.
std::int64_t ArchiveReader::read_block(const void** block) noexcept {
  try {
    block_size_ = std::clamp<std::size_t>(2 * block_size_, 1U << 10U, largest_block_);
    std::size_t count = std::min<std::uint64_t>(block_size_, file_.size() - offset_);
    if (block_.size() < count) block_.resize(count);
    if (file_.size() == unknown_tar_size) {
      count = file_.source()->read_some(offset_, block_.data(), count);
    } else {
      file_.read_into(offset_, block_.data(), count);
    }
    *block = block_.data();
    offset_ += count;
    has_run_out_ = count == 0;
    return static_cast<std::int64_t>(count);
  } catch (...) {
    // An exception must not pass through C.
    read_error_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

void ArchiveReader::rethrow_read_error() const {
  if (read_error_) std::rethrow_exception(read_error_);
}

ArchiveReader::Step ArchiveReader::next() {
  if (!is_open_) return Step::failed;
  const int status = read_header(archive_.get(), &header_);
  rethrow_read_error();
  if (status == ARCHIVE_EOF) return Step::end;
  return status == ARCHIVE_OK || status == ARCHIVE_WARN ? Step::entry : Step::failed;
}

bool ArchiveReader::read(const TakePiece& take) {
  // The first piece is small, since most readers want only to see what the entry is.
  for (std::size_t wanted = 1U << 10U;; wanted = std::min<std::size_t>(8 * wanted, 256U << 10U)) {
    if (piece_.size() < wanted) piece_.resize(wanted);
    const la_ssize_t got = archive_read_data(archive_.get(), piece_.data(), wanted);
    rethrow_read_error();
    if (got <= 0) return got == 0;
    if (!take({piece_.data(), static_cast<std::size_t>(got)})) return true;
  }
}

std::string ArchiveReader::problem() const { return text_or_empty(archive_error_string(archive_.get())); }

std::uint64_t ArchiveReader::position() const {
  return static_cast<std::uint64_t>(archive_filter_bytes(archive_.get(), 0));
}

std::uint64_t ArchiveReader::header_position() const {
  return is_open_ ? static_cast<std::uint64_t>(archive_read_header_position(archive_.get())) : 0;
}

std::string ArchiveReader::name() const { return text_or_empty(archive_entry_pathname(header_)); }

std::string ArchiveReader::link_target() const { return text_or_empty(archive_entry_symlink(header_)); }

std::string ArchiveReader::hard_link_target() const { return text_or_empty(archive_entry_hardlink(header_)); }

std::uint64_t ArchiveReader::size() const { return static_cast<std::uint64_t>(archive_entry_size(header_)); }

bool ArchiveReader::is_executable() const { return (archive_entry_perm(header_) & 0100U) != 0; }

}  // namespace gpuvet
