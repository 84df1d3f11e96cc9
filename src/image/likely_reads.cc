// A check reads each package's records, the headers of every library in an environment, and the symbol tables of those
// that would load. The few fields of ELF that are read here serve only as hints; src/binary is the real reader.
#include "image/likely_reads.h"

#include <elf.h>

#include "files/bytes.h"
#include "util/data_file.h"
#include "util/path.h"

namespace gpuvet {
namespace {

constexpr std::uint64_t page_size = 4096;

}  // namespace

// A library is read by whole pages. The result is a range of the tar.
LikelyReads::Range LikelyReads::pages_of(const TarEntry& entry, Range part) {
  if (part.offset >= entry.size || part.size > entry.size) return {};
  const std::uint64_t start = part.offset / page_size * page_size;
  const std::uint64_t end = std::min(entry.size, (part.offset + part.size + page_size - 1) / page_size * page_size);
  return {entry.stored_at + start, end - start};
}

void LikelyReads::keep_headers(const TarEntry& entry) {
  static const Strings patterns = built_in_files("containers.toml").front().parse()["layers"]["read_early"].texts();
  constexpr std::uint64_t largest_record = 4U << 20U;
  if (entry.kind != TarEntry::Kind::file || !entry.runs.empty()) return;
  const std::string path = rooted(entry.name);
  if (entry.size <= largest_record && matches_any(patterns, path)) {
    decompressor_->keep(entry.stored_at, entry.size);
  } else if (mentions(name_of(path), ".so") && !mentions(path, "/gconv/") && entry.size >= page_size) {
    keep_elf_headers(entry);
  }
}

void LikelyReads::keep_elf_headers(const TarEntry& entry) {
  const std::string first_page = tar_.read(entry.stored_at, page_size);
  const ByteView start(first_page);
  const auto header = start.at<Elf64_Ehdr>(0);
  const Range sections = {header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)};
  if (!first_page.starts_with("\177ELF\2") || sections.offset > entry.size ||
      sections.size > entry.size - sections.offset)
    return;
  std::vector<Range> parts = {{0, 2 * page_size}};
  // The names of the sections usually lie just before their headers.
  const std::uint64_t names_size = std::min<std::uint64_t>(sections.offset, page_size / 4);
  parts.push_back({sections.offset - names_size, sections.size + names_size});
  for (std::uint64_t row = 0; row < header.e_phnum && header.e_phoff < page_size; ++row) {
    const std::uint64_t at = header.e_phoff + row * sizeof(Elf64_Phdr);
    if (at + sizeof(Elf64_Phdr) > page_size) break;
    if (const auto segment = start.at<Elf64_Phdr>(at); segment.p_type == PT_DYNAMIC)
      parts.push_back({segment.p_offset, std::min(segment.p_filesz, page_size)});
  }
  sort_by(parts, [](const Range& each) { return each.offset; });
  for (const Range& part : parts) {
    const Range pages = pages_of(entry, part);
    decompressor_->keep(pages.offset, pages.size);
  }
  note_tables(entry, tar_.read(entry.stored_at + sections.offset, sections.size), header.e_shstrndx);
}

void LikelyReads::note_tables(const TarEntry& entry, const std::string& section_headers, std::uint64_t names_index) {
  constexpr std::size_t most_tables = 100'000;
  constexpr std::array<Elf64_Word, 7> types = {SHT_DYNSYM,     SHT_STRTAB,     SHT_GNU_HASH,   SHT_HASH,
                                               SHT_GNU_versym, SHT_GNU_verdef, SHT_GNU_verneed};
  for (std::uint64_t i = 0; i < section_headers.size() / sizeof(Elf64_Shdr) && tables_.size() < most_tables; ++i) {
    const auto section = ByteView(section_headers).element<Elf64_Shdr>(i);
    if (i == names_index || (contains(types, section.sh_type) && (section.sh_flags & SHF_ALLOC) != 0))
      tables_.push_back(pages_of(entry, {section.sh_offset, section.sh_size}));
  }
}

void LikelyReads::keep_tables() {
  sort_by(tables_, [](const Range& each) { return each.size; });
  std::uint64_t total = 0;
  std::vector<Range> chosen;
  for (const Range& table : tables_) {
    total += table.size;
    if (total <= decompressor_->room_to_keep()) chosen.push_back(table);
  }
  sort_by(chosen, [](const Range& each) { return each.offset; });
  for (const Range& table : chosen) decompressor_->keep(table.offset, table.size);
}

}  // namespace gpuvet
