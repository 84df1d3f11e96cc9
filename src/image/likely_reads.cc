// A check reads each package's records and the headers of every library in an environment. Of those that would load, it
// also reads the symbol tables, the functions that return a version, and the headers of the GPU code.
//
// With gzip, a read of anything else costs a few milliseconds, so only records and headers are kept. With zstd it costs
// up to a second, so the rest is kept too. A library says only at its end where its tables were, but they lie near one
// of its ends: its head is held until then, and its tail is still among the Decompressor's latest chunks.
//
// The few fields of ELF and of fatbins that are read here serve only as hints; src/binary has the real readers.
#include "image/likely_reads.h"

#include <cstring>

#include "files/bytes.h"
#include "util/data_file.h"
#include "util/path.h"

namespace gpuvet {
namespace {

constexpr std::uint64_t page_size = 4096;
constexpr std::uint64_t largest_part = 8U << 20U;
// Of one kind in one library. A damaged one may claim thousands.
constexpr std::size_t most_parts = 32;

Strings layer_patterns(const char* name) {
  return built_in_files("containers.toml").front().parse()["layers"][name].texts();
}

// Where the first container of a fatbin starts, or npos. Containers are aligned to 8 bytes.
std::size_t find_fatbin(std::string_view bytes) {
  constexpr std::uint64_t magic_version_and_size = 0x0010'0001'BA55'ED50;
  const char* const start = bytes.data();
  for (std::size_t at = 0, size = bytes.size(); at + sizeof(std::uint64_t) <= size; at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, start + at, sizeof(word));  // NOLINT(cppcoreguidelines-pro-bounds-pointer-arithmetic)
    if (word == magic_version_and_size) return at;
  }
  return std::string_view::npos;
}

}  // namespace

void LikelyReads::keep_parts_of(const TarEntry& entry) {
  static const Strings records = layer_patterns("read_early");
  static const Strings nvidias = layer_patterns("nvidia_libraries");
  constexpr std::uint64_t largest_record = 4U << 20U;
  if (entry.kind != TarEntry::Kind::file || !entry.runs.empty()) return;
  entry_ = &entry;
  head_.clear();
  const std::string path = rooted(entry.name);
  if (entry.size <= largest_record && matches_any(records, path)) {
    keep({0, entry.size});
  } else if (mentions(name_of(path), ".so") && !mentions(path, "/gconv/") && entry.size >= page_size) {
    keep_library(matches_any(nvidias, name_of(path)));
  }
}

void LikelyReads::keep_library(bool is_nvidias) {
  const std::string first_page = tar_.read(entry_->stored_at, page_size);
  const ByteView start(first_page);
  const auto header = start.at<Elf64_Ehdr>(0);
  const Range table = {header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)};
  if (!first_page.starts_with("\177ELF\2") || table.offset > entry_->size || table.size > entry_->size - table.offset)
    return;
  std::vector<Range> headers = {{0, 2 * page_size}};
  // The names of the sections usually lie just before their headers.
  const std::uint64_t names_size = std::min<std::uint64_t>(table.offset, page_size / 4);
  headers.push_back({table.offset - names_size, table.size + names_size});
  for (std::uint64_t row = 0; row < header.e_phnum && header.e_phoff < page_size; ++row) {
    const std::uint64_t at = header.e_phoff + row * sizeof(Elf64_Phdr);
    if (at + sizeof(Elf64_Phdr) > page_size) break;
    if (const auto segment = start.at<Elf64_Phdr>(at); segment.p_type == PT_DYNAMIC)
      headers.push_back({segment.p_offset, std::min(segment.p_filesz, page_size)});
  }
  for (Range& part : headers) part = pages_of(part);
  sort_by(headers, [](const Range& each) { return each.offset; });
  if (!decompressor_->is_going_back_costly()) {
    for (const Range& part : headers) keep(part);
    return;
  }
  pass_through(headers, !is_nvidias);
  const std::string rows = bytes_at_hand(table);
  std::vector<Elf64_Shdr> sections;
  for (std::size_t i = 0; i < rows.size() / sizeof(Elf64_Shdr); ++i)
    sections.push_back(ByteView(rows).element<Elf64_Shdr>(i));
  keep_tables(sections, header.e_shstrndx);
  if (is_nvidias) keep_version_getters(sections);
}

// Goes through the library from start to end. `headers` are in order.
void LikelyReads::pass_through(const std::vector<Range>& headers, bool may_have_fatbins) {
  constexpr std::uint64_t step = 256U << 10U;
  std::string piece;
  FatbinCursor cursor;
  auto header = headers.begin();
  head_.reserve(decompressor_->spare_memory());
  for (std::uint64_t at = 0; at < entry_->size; at += step) {
    const std::uint64_t end = std::min(at + step, entry_->size);
    const bool is_head = end <= decompressor_->spare_memory();
    if (is_head || may_have_fatbins) {
      piece.resize(end - at);
      tar_.read_into(entry_->stored_at + at, piece.data(), piece.size());
    }
    if (is_head) head_ += piece;
    if (may_have_fatbins) keep_fatbin_headers(at, piece, cursor);
    for (; header != headers.end() && header->offset < end; ++header) keep(*header);
  }
}

// Keeps the headers that start in this piece of the library. A small entry is read too, to see whether it is empty.
void LikelyReads::keep_fatbin_headers(std::uint64_t offset, std::string_view piece, FatbinCursor& cursor) {
  constexpr std::uint64_t container_header = 16;
  constexpr std::uint64_t entry_header = 64;
  const std::uint64_t end = offset + piece.size();
  while (cursor.next < end) {
    const bool is_in_container = cursor.next < cursor.container_end;
    if (!is_in_container) {
      const std::uint64_t from = std::min(end, (cursor.next + 7) / 8 * 8);
      const std::size_t found = find_fatbin(piece.substr(from - offset));
      if (found == std::string_view::npos) {
        cursor.next = end;
        return;
      }
      cursor.next = from + found;
    }
    const std::string header = bytes_at_hand({cursor.next, entry_header});
    // Both kinds of header have the size of what follows them at byte 8.
    const auto size = header.empty() ? UINT64_MAX : ByteView(header).at<std::uint64_t>(8);
    if (size > entry_->size) {
      cursor = {cursor.next + container_header, 0};
    } else if (is_in_container) {
      const std::uint64_t whole = std::max<std::uint64_t>(ByteView(header).at<std::uint32_t>(4), entry_header) + size;
      const bool is_compressed = ByteView(header).at<std::uint32_t>(16) != 0;
      keep({cursor.next, size <= page_size && !is_compressed ? std::min(whole, 2 * page_size) : entry_header});
      cursor.next += whole;
    } else {
      // The linker's padding before a container is read as well.
      const std::uint64_t padding =
          cursor.next - cursor.container_end < page_size ? cursor.next - cursor.container_end : 0;
      keep({cursor.next - padding, padding + container_header});
      cursor = {cursor.next + container_header, cursor.next + container_header + size};
    }
  }
}

void LikelyReads::keep_tables(const std::vector<Elf64_Shdr>& sections, std::size_t names_index) {
  constexpr std::array<Elf64_Word, 8> types = {SHT_DYNSYM,     SHT_STRTAB,     SHT_GNU_HASH,    SHT_HASH,
                                               SHT_GNU_versym, SHT_GNU_verdef, SHT_GNU_verneed, SHT_NOTE};
  for (std::size_t i = 0, kept = 0; i < sections.size() && kept < most_parts; ++i) {
    const Elf64_Shdr& section = sections[i];
    if (i != names_index && (!contains(types, section.sh_type) || (section.sh_flags & SHF_ALLOC) == 0)) continue;
    keep(pages_of({section.sh_offset, section.sh_size}));
    ++kept;
  }
}

// A small library, such as cudart, is also searched for its version.
void LikelyReads::keep_version_getters(const std::vector<Elf64_Shdr>& sections) {
  constexpr std::uint64_t largest_searched = 1U << 20U;
  if (entry_->size <= largest_searched) return keep({0, entry_->size});
  const Elf64_Shdr* table = find_first(sections, [](const Elf64_Shdr& each) { return each.sh_type == SHT_DYNSYM; });
  if (table == nullptr || table->sh_link >= sections.size()) return;
  const std::string symbols = bytes_at_hand({table->sh_offset, table->sh_size});
  const std::string names = bytes_at_hand({sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size});
  constexpr std::size_t longest_name = 64;
  for (std::size_t i = 0, kept = 0; i < symbols.size() / sizeof(Elf64_Sym) && kept < most_parts; ++i) {
    const auto symbol = ByteView(symbols).element<Elf64_Sym>(i);
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= sections.size() || symbol.st_name >= names.size()) continue;
    const std::string_view name = std::string_view(names).substr(symbol.st_name, longest_name);
    if (name.starts_with("_Z") || !mentions(name.substr(0, name.find('\0')), "Version")) continue;
    const Elf64_Shdr& code = sections[symbol.st_shndx];
    keep({symbol.st_value - code.sh_addr + code.sh_offset, std::min(symbol.st_size, 4 * page_size)});
    ++kept;
  }
}

std::string LikelyReads::bytes_at_hand(Range part) const {
  if (part.offset > entry_->size || part.size > std::min(entry_->size - part.offset, largest_part)) return "";
  if (part.offset + part.size <= head_.size()) return head_.substr(part.offset, part.size);
  const std::uint64_t start = entry_->stored_at + part.offset;
  return decompressor_->is_recent_or_ahead(start) ? tar_.read(start, part.size) : "";
}

// A library is read by whole pages.
LikelyReads::Range LikelyReads::pages_of(Range part) const {
  if (part.offset >= entry_->size || part.size > entry_->size) return {};
  const std::uint64_t start = part.offset / page_size * page_size;
  return {start, std::min(entry_->size, (part.offset + part.size + page_size - 1) / page_size * page_size) - start};
}

// Of a table that is too large, only the end is kept, where the names of the needed libraries often are.
void LikelyReads::keep(Range part) {
  constexpr std::uint64_t end_size = 4 * page_size;
  if (part.size > largest_part) part = {part.offset + part.size - end_size, end_size};
  decompressor_->keep(entry_->stored_at + part.offset, bytes_at_hand(part));
}

}  // namespace gpuvet
