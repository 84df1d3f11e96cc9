#include <archive.h>
#include <archive_entry.h>
#include <gtest/gtest.h>
#include <zstd.h>

#include <clocale>
#include <cstring>
#include <filesystem>
#include <random>

#include "binary/elf_symbols.h"
#include "binary/fatbin.h"
#include "files/archive.h"
#include "files/file_system.h"
#include "files/input_kind.h"
#include "files/memory_tree.h"
#include "files/tar_tree.h"
#include "files/zip_tree.h"
#include "helpers.h"
#include "image/layers.h"
#include "os/disk.h"
#include "util/error.h"

namespace gpuvet {
namespace {

enum class ItemKind { file, program, sparse_file, folder, link, hard_link, pipe };

struct TreeItem {
  std::string name;
  std::string text;  ///< The contents, or a link's target.
  ItemKind kind = ItemKind::file;
};
using TreeItems = std::vector<TreeItem>;

void write_item(archive* writer, const TreeItem& item) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(), archive_entry_free);
  const std::map<ItemKind, mode_t> modes = {
      {ItemKind::program, 0100755}, {ItemKind::folder, 040755}, {ItemKind::link, 0120777}, {ItemKind::pipe, 010644}};
  archive_entry_set_pathname(header.get(), item.name.c_str());
  archive_entry_set_mode(header.get(), modes.contains(item.kind) ? modes.at(item.kind) : 0100644);
  if (item.kind == ItemKind::link) archive_entry_set_symlink(header.get(), item.text.c_str());
  if (item.kind == ItemKind::hard_link) archive_entry_set_hardlink(header.get(), item.text.c_str());
  const std::string data = item.kind == ItemKind::link || item.kind == ItemKind::hard_link ? "" : item.text;
  archive_entry_set_size(header.get(), std::ssize(data));
  for (std::size_t at = 0; item.kind == ItemKind::sparse_file && at < data.size(); at += 512) {
    if (data[at] != '\0') archive_entry_sparse_add_entry(header.get(), static_cast<la_int64_t>(at), 512);
  }
  EXPECT_EQ(archive_write_header(writer, header.get()), ARCHIVE_OK) << item.name;
  if (!data.empty()) archive_write_data(writer, data.data(), data.size());
}

std::string packed(int (*format)(archive*), const TreeItems& items, const char* options = "") {
  std::string bytes(1U << 20U, '\0');
  for (const TreeItem& item : items) bytes.append(item.text.size(), '\0');
  std::size_t size = 0;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  format(writer.get());
  archive_write_set_options(writer.get(), options);
  archive_write_set_bytes_per_block(writer.get(), 0);
  archive_write_open_memory(writer.get(), bytes.data(), bytes.size(), &size);
  for (const TreeItem& item : items) write_item(writer.get(), item);
  archive_write_close(writer.get());
  return bytes.substr(0, size);
}

std::string tar_of(const TreeItems& items) { return packed(archive_write_set_format_pax_restricted, items); }
std::string zip_of(const TreeItems& items) { return packed(archive_write_set_format_zip, items); }
File file_of(std::string bytes) { return File(bytes_in_memory(std::move(bytes))); }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// What a process would find at `path`, in a few words.
std::string found_at(FileSystem& files, const std::string& path) {
  const FileStatus status = files.status(path);
  if (status.kind == FileKind::link_loop) return "loop";
  if (status.kind == FileKind::special) return "special";
  if (!status.exists()) return "absent";
  if (status.kind == FileKind::regular) {
    const File file = files.open(path);
    EXPECT_EQ(file.size(), status.size);
    return (status.is_executable ? "program " : "file ") + file.read(0, file.size());
  }
  Strings names = files.list(path);
  std::sort(names.begin(), names.end());
  return "folder " + join(names, " ");
}

std::string found_in_tar(const TreeItems& items, const std::string& path) {
  const TarTree tree(file_of(tar_of(items)));
  FileSystem files(tree, "/");
  return found_at(files, path);
}

TreeItems small_image() {
  return {{"usr/lib/libx.so.1.2", "x"},
          {"usr/lib/libx.so.1", "libx.so.1.2", ItemKind::link},
          {"usr/bin/tool", "#!", ItemKind::program},
          {"usr/bin/up", "../../../../usr/lib", ItemKind::link},
          {"lib", "usr/lib", ItemKind::link},
          {"etc/absolute", "/lib/libx.so.1", ItemKind::link},
          {"etc/dangling", "/etc/passwd", ItemKind::link},
          {"etc/loop", "loop", ItemKind::link},
          {"etc/empty", ""},
          {"opt/" + std::string(90, 'a') + "/" + std::string(90, 'b'), std::string(3000, 'c')},
          {"tmp", "", ItemKind::folder}};
}

void expect_small_image(const FileTree& tree, const std::string& root) {
  const std::pair<std::string, std::string> rows[] = {
      {"/", "folder etc lib opt tmp usr"},
      {"/tmp", "folder "},
      {"/lib", "folder libx.so.1 libx.so.1.2"},
      {"/lib/libx.so.1", "file x"},
      {"//usr/./bin/tool", "program #!"},
      {"/lib/../bin/tool", "program #!"},
      {"/usr/bin/up/libx.so.1", "file x"},
      {"/etc/absolute", "file x"},
      {"/etc/empty", "file "},
      {"/opt/" + std::string(90, 'a') + "/" + std::string(90, 'b'), "file " + std::string(3000, 'c')},
      {"/etc/dangling", "absent"},
      {"/etc/empty/below", "absent"},
      {"/missing/../etc/empty", "absent"},
      {"/etc/loop", "loop"}};
  FileSystem files(tree, root);
  for (const auto& [path, want] : rows) EXPECT_EQ(found_at(files, path), want) << path;
  EXPECT_EQ(files.real_path("/etc/absolute"), "/usr/lib/libx.so.1.2");
  EXPECT_EQ(files.link_target("/lib/libx.so.1"), "libx.so.1.2");
  EXPECT_EQ(files.link_target("/etc/empty"), std::nullopt);
  EXPECT_EQ(files.glob("/", "usr/*/t*"), Strings{"/usr/bin/tool"});
  EXPECT_EQ(files.status("/etc/absolute").id, files.status("/lib/libx.so.1.2").id);
  EXPECT_NE(files.status("/etc/empty").id, files.status("/lib/libx.so.1.2").id);
  EXPECT_EQ(error_of([&] { files.open("/tmp"); }), "it is a folder");
  EXPECT_EQ(error_of([&] { files.open("/missing"); }), "no such file or directory");
}

TEST(Trees, DiskHoldsTheImage) {
  const Scratch root;
  for (const auto& [name, text, kind] : small_image()) {
    const std::string path = root.path() + "/" + name;
    if (kind == ItemKind::folder) std::filesystem::create_directories(path);
    if (kind == ItemKind::link) root.link("/" + name, text);
    if (kind == ItemKind::file || kind == ItemKind::program) root.write("/" + name, text);
    if (kind == ItemKind::program) std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  }
  expect_small_image(disk(), root.path());
}

TEST(Trees, MemoryHoldsTheImage) {
  MemoryTree tree;
  for (const auto& [name, text, kind] : small_image()) {
    if (kind == ItemKind::folder) tree.add_folder(name);
    if (kind == ItemKind::link) tree.add_link(name, text);
    if (kind == ItemKind::file || kind == ItemKind::program) tree.add_file(name, text, kind == ItemKind::program);
  }
  expect_small_image(tree, "/");
}

TEST(Trees, TarHoldsTheImage) {
  for (const auto format :
       {archive_write_set_format_gnutar, archive_write_set_format_pax, archive_write_set_format_ustar}) {
    for (const char* prefix : {"", "./", "/"}) {
      TreeItems items = small_image();
      for (TreeItem& item : items) item.name.insert(0, prefix);
      expect_small_image(TarTree(file_of(packed(format, items))), "/");
    }
  }
}

TEST(Trees, ZipHoldsTheFilesOfTheImageAndItsLinksAsText) {
  for (const char* options : {"", "compression=store", "zip64"}) {
    SCOPED_TRACE(options);
    const ZipTree tree(file_of(packed(archive_write_set_format_zip, small_image(), options)), disk());
    FileSystem files(tree);
    EXPECT_EQ(found_at(files, "/"), "folder etc lib opt tmp usr");
    EXPECT_EQ(found_at(files, "/tmp"), "folder ");
    EXPECT_EQ(found_at(files, "/etc/empty"), "file ");
    EXPECT_EQ(found_at(files, "/usr/lib/../bin/tool"), "program #!");
    EXPECT_EQ(found_at(files, "/opt/" + std::string(90, 'a') + "/" + std::string(90, 'b')),
              "file " + std::string(3000, 'c'));
    EXPECT_EQ(files.link_target("/lib"), std::nullopt);
    EXPECT_EQ(files.read_text("/lib"), "usr/lib");
  }
}

TEST(Trees, FilesOutliveTheirTreeAndIdsAreNotShared) {
  const TreeItems items = {{"a", "text"}};
  const File from_tar(TarTree(file_of(tar_of(items))).open("/a"));
  EXPECT_EQ(from_tar.read_start(100), "text");
  EXPECT_NE(MemoryTree().status("/").id, MemoryTree().status("/").id);
}

TEST(Trees, NamesKeepTheirBytesInEveryLocale) {
  // Composed, decomposed, and not UTF-8. They are put in afterwards, so that the writer cannot change them.
  for (const std::string bytes : {"x\xc3\xa9", "e\xcc\x81", "\xff\xfe\\"}) {
    const std::string name = std::string(200, 'n') + bytes;
    const TreeItems items = {{std::string(200, 'n') + "@@@", "text"}};
    const std::string tar = replaced(tar_of(items), "@@@", bytes);
    std::string zip = replaced(zip_of(items), "@@@", bytes);
    if (bytes[0] != '\xff') zip[7] = zip[zip.rfind("PK\1\2") + 9] = 8;  // The mark for UTF-8.
    for (const char* locale : {"C.UTF-8", "C"}) {
      std::setlocale(LC_ALL, locale);
      EXPECT_EQ(TarTree(file_of(tar)).list("/"), Strings{name}) << locale;
      const ZipTree tree(file_of(zip), disk());
      EXPECT_EQ(tree.list("/"), Strings{name}) << locale;
      EXPECT_EQ(File(tree.open("/" + name)).read_start(100), "text");
    }
  }
}

TEST(TarTree, EntriesCombineAsInUnpacking) {
  const std::string holes = std::string(1024, '\0') + std::string(512, 'x') + std::string(512, '\0') +
                            std::string(512, 'y') + std::string(2048, '\0');
  const struct {
    const char* why;
    TreeItems items;
    std::string want;  ///< At /a.
  } rows[] = {
      {"the later file wins", {{"a", "old"}, {"./a", "new"}}, "file new"},
      {"a folder keeps its files", {{"a/b", ""}, {"a", "", ItemKind::folder}}, "folder b"},
      {"a replaced folder does not", {{"a/b", ""}, {"a", ""}, {"a", "", ItemKind::folder}}, "folder "},
      {"a file replaces a link", {{"a", "old"}, {"b", "a", ItemKind::link}, {"b", "new"}}, "file old"},
      {"below a link", {{"a/b", ""}, {"c/d", "../a", ItemKind::link}, {"c/d/e", ""}}, "folder b e"},
      {"below an absolute link", {{"c/d", "/a", ItemKind::link}, {"c/d/e", ""}}, "folder e"},
      {"below a replaced link",
       {{"b", "/", ItemKind::link}, {"b/c", ""}, {"b/b", "a", ItemKind::link}, {"b/d", ""}},
       "folder d"},
      {"nothing leaves the tree", {{"../../a", "in"}}, "file in"},
      {"a hard link keeps the old file", {{"b", "old"}, {"a", "./b", ItemKind::hard_link}, {"b", "new"}}, "file old"},
      {"a pipe", {{"a", "", ItemKind::pipe}}, "special"},
      {"a sparse file", {{"a", holes, ItemKind::sparse_file}, {"b", "after"}}, "file " + holes},
      {"no entries", {}, "absent"}};
  for (const auto& row : rows) EXPECT_EQ(found_in_tar(row.items, "/a"), row.want) << row.why;
}

TEST(TarTree, HardLinksAreOneFile) {
  const TarTree tree(file_of(tar_of({{"a", "text"}, {"b", "a", ItemKind::hard_link}})));
  EXPECT_EQ(tree.status("/a").id, tree.status("/b").id);
}

TEST(TarTree, SaysWhyItRefuses) {
  const std::string whole = tar_of({{"a", "text"}, {"b", "text"}, {std::string(200, 'c'), "text"}});
  const std::pair<std::string, const char*> rows[] = {
      {"\x1f\x8b" + whole, "it is compressed"},
      {std::string(2000, 'x'), "it is not a tar archive"},
      {std::string(whole).replace(1024, 1, "x"), "it is damaged at byte 1024"},
      {std::string(whole).replace(1024, 512, 512, '\0'), "it is damaged at byte 1024"},
      {replaced(whole, "210 path", "2x0 path"), "it is damaged at byte 2048"},
      {tar_of({{"a", "b", ItemKind::hard_link}}), "its entry a is a hard link to b"},
      {tar_of({{"a", "a", ItemKind::link}, {"a/b", ""}}), "its entry a/b lies below links that form a loop"}};
  for (const auto& row : rows) {
    const std::string error = error_of([&] { TarTree(file_of(row.first)); });
    EXPECT_TRUE(error.starts_with(row.second)) << error << " is not " << row.second;
  }
}

TEST(TarTree, NoticesEveryCut) {
  for (const auto format : {archive_write_set_format_gnutar, archive_write_set_format_pax}) {
    const std::string whole = packed(format, small_image());
    // One of the two closing blocks shows that nothing is missing.
    for (std::size_t size = 0; size < whole.size() - 512; size += size % 512 == 0 ? 1 : 73) {
      const std::string error = error_of([&] { TarTree(file_of(whole.substr(0, size))); });
      ASSERT_TRUE(mentions(error, "cut short")) << size << ": " << error;
    }
  }
}

TEST(ZipTree, NoticesEveryCut) {
  const std::string whole = zip_of(small_image());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    ASSERT_EQ(error_of([&] { ZipTree(file_of(whole.substr(0, size)), disk()); }),
              "it is not a zip archive, or is cut short")
        << size;
  }
}

TEST(ZipTree, KeepsTheOrderAndChecksWhatItUnpacks) {
  const std::string whole =
      packed(archive_write_set_format_zip, {{"z", "text"}, {"a", "", ItemKind::folder}}, "compression=store");
  const ZipTree tree(file_of(whole), disk());
  ASSERT_EQ(tree.entries().size(), 2U);
  EXPECT_EQ(tree.entries()[0].name, "z");
  EXPECT_EQ(tree.entries()[1].name, "a/");
  const auto error_in = [](const std::string& zip) {
    return error_of([&] { static_cast<void>(ZipTree(file_of(zip), disk()).open("/z")); });
  };
  const std::size_t size_in_directory = whole.find("PK\1\2") + 24;
  EXPECT_EQ(error_in(whole), "no error");
  EXPECT_EQ(error_in(std::string(whole).replace(size_in_directory, 1, "\3")), "its entry in the archive is damaged");
  EXPECT_EQ(error_in(std::string(whole).replace(size_in_directory + 3, 1, "\x90")), "it unpacks to more than 2 GiB");
  EXPECT_EQ(error_in(std::string(whole).replace(whole.rfind("PK\1\2"), 1, "x")),
            "it is not a zip archive, or is cut short");
  std::string deflated = zip_of({{"z", "text"}});
  deflated[deflated.find("PK\1\2") + 16] ^= 1;
  EXPECT_EQ(error_in(deflated), "its checksum in the archive is wrong");
}

std::string entries_at(const FileTree& files, const std::string& path) {
  Strings seen;
  each_entry(files, path, [&](const ArchiveEntry& entry) {
    if (!entry.link.empty()) return seen.push_back(entry.name + ">" + entry.link);
    const std::optional<File> file = unpacked(files, entry, [](std::string_view start) { return start != "no"; });
    seen.push_back(entry.name + "=" + (file ? file->read_start(100) : ""));
  });
  return join(seen, " ");
}

class CountedBytes final : public ByteSource {
 public:
  explicit CountedBytes(std::string bytes) : bytes_(std::move(bytes)) {}
  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  std::size_t read_some(std::uint64_t offset, char* into, std::size_t count) const override {
    const std::size_t got = bytes_.copy(into, count, std::min(offset, size()));
    bytes_read_ += got;
    return got;
  }

 private:
  std::string bytes_;
  mutable std::uint64_t bytes_read_ = 0;
};

// Two containers, each with one cubin for sm_80 that is too large to be looked into.
std::string fatbin_of_two_cubins() {
  constexpr std::uint64_t cubin_size = 100'000;
  const std::array<std::uint64_t, 10> headers = {
      0x0010'0001'BA55'ED50, 64 + cubin_size, (64ULL << 32U) + 2, cubin_size, 0, 80ULL << 32U};
  std::string container(sizeof(headers) + cubin_size, 'x');
  std::memcpy(container.data(), headers.data(), sizeof(headers));
  return container + container;
}

TEST(Layers, ALargeOneInZstdIsDecodedOnceForWhatACheckReads) {
  std::string filler(10U << 20U, '\0');
  std::generate(filler.begin(), filler.end(),
                [random = std::minstd_rand(1)]() mutable { return static_cast<char>(random()); });
  std::string library = contents_of(NVML_DOUBLE);
  const std::size_t fatbin_at = library.size() / 4096 * 4096 + 65536;
  library.resize(fatbin_at);
  library += fatbin_of_two_cubins();
  const std::string tar = tar_of({{"before", filler}, {"libx.so", library}, {"after", filler}});
  std::string layer(ZSTD_compressBound(tar.size()), '\0');
  layer.resize(ZSTD_compress(layer.data(), layer.size(), tar.data(), tar.size(), 1));
  const auto source = std::make_shared<CountedBytes>(layer);

  TarTree tree;
  add_layer(tree, File(source), *std::make_shared<Decompressor>(16U << 20U), [](std::uint64_t /*percent*/) {});
  const std::uint64_t first_pass = source->bytes_read();
  EXPECT_LT(first_pass, layer.size() + layer.size() / 100);
  const File file(tree.open("/libx.so"));
  const ElfSymbols symbols(std::make_shared<ElfFile>(file));
  EXPECT_TRUE(symbols.defines(Import("nvmlInit_v2")));
  const std::vector<GpuCode::Group> code = read_containers(file, fatbin_at, library.size() - fatbin_at);
  ASSERT_EQ(code.size(), 1U);
  EXPECT_EQ(code.front().count, 2);
  EXPECT_EQ(source->bytes_read(), first_pass);
  // What was not kept is decoded again, and joins up with what was.
  EXPECT_TRUE(file.read(0, library.size()) == library);
  EXPECT_GT(source->bytes_read(), first_pass);
}

TEST(EachEntry, VisitsFoldersAndArchivesOfAnyTree) {
  MemoryTree files;
  files.add_file("/folder/a.b", "no");
  files.add_file("/folder/a/b", "1");
  files.add_link("/folder/c", "a");
  files.add_file("/a.tar", tar_of({{"./PKG/b", "1"}, {"c/d", "PKG/b", ItemKind::hard_link}}));
  files.add_file("/a.whl", zip_of({{"z", "1"}, {"a", "", ItemKind::folder}, {"a/b", "z", ItemKind::link}}));
  files.add_file("/a.conda", zip_of({{"pkg.tar.zst", tar_of({{"a", "1"}})}}));
  files.add_file("/link.tar", tar_of({{"a/b", "c/../../..", ItemKind::link}}));
  files.add_file("/name.whl", zip_of({{"..\\x", ""}}));
  EXPECT_EQ(entries_at(files, "/folder"), "a/b=1 a.b= c>a");
  EXPECT_EQ(entries_at(files, "/a.tar"), "PKG/b=1 c/d>../PKG/b");
  EXPECT_EQ(entries_at(files, "/a.whl"), "z=1 a/b=z");
  EXPECT_EQ(entries_at(files, "/a.conda"), "a=1");
  EXPECT_EQ(error_of([&] { entries_at(files, "/link.tar"); }), "its entry a/b is a link that leads out of the archive");
  EXPECT_EQ(error_of([&] { entries_at(files, "/name.whl"); }), "its entry ..\\x climbs out of the archive");
}

TEST(InputKind, GoesByTheFirstBytes) {
  const std::pair<std::string, InputKind> rows[] = {
      {"\177ELF", InputKind::elf},
      {"MZ", InputKind::pe},
      {zip_of({{"a", ""}}), InputKind::zip},
      {tar_of({{"PKG-INFO", ""}}), InputKind::tar},
      {packed(archive_write_set_format_gnutar, {{"a", ""}}), InputKind::tar},
      {"\x1f\x8b", InputKind::compressed},
      {"BZh9", InputKind::compressed},
      {std::string("\3757zXZ\0", 6), InputKind::compressed},
      {"\x28\xb5\x2f\xfd", InputKind::compressed},
      {"#!/bin/sh", InputKind::script},
      {std::string(256, ' ') + "mustard", InputKind::other},
      {"", InputKind::other}};
  for (const auto& [bytes, want] : rows) EXPECT_EQ(kind_of_input(file_of(bytes)), want) << bytes.substr(0, 10);
}

}  // namespace
}  // namespace gpuvet
