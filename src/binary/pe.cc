#include "binary/pe.h"

#include <array>

#include "binary/fatbin.h"

namespace gpuvet {
namespace {

struct CoffHeader {
  std::uint32_t signature;
  std::uint16_t machine;
  std::uint16_t section_count;
  std::array<std::uint32_t, 3> unused;
  std::uint16_t optional_header_size;
  std::uint16_t flags;
};

struct PeSection {
  std::array<char, 8> name;
  std::uint32_t memory_size;
  std::uint32_t address;
  std::uint32_t file_size;
  std::uint32_t offset;
  std::array<std::uint32_t, 4> unused;
};
static_assert(sizeof(CoffHeader) == 24 && sizeof(PeSection) == 40);

class PeReader {
 public:
  explicit PeReader(const File& file) : file_(&file) {
    constexpr std::uint64_t header_pointer = 0x3c;
    constexpr std::uint16_t magic_of_64_bits = 0x20b;
    const std::uint64_t start = word_at(header_pointer);
    header_ = file.record_at<CoffHeader>(start);
    if (file.read(0, 2) != "MZ" || header_.signature != 0x4550) throw Error("it is not a Windows program or DLL");
    const std::uint64_t optional_header = start + sizeof(CoffHeader);
    directories_ = optional_header + (file.record_at<std::uint16_t>(optional_header) == magic_of_64_bits ? 112 : 96);
    for (std::uint64_t i = 0; i < header_.section_count; ++i)
      sections_.push_back(
          file.record_at<PeSection>(optional_header + header_.optional_header_size + i * sizeof(PeSection)));
  }

  [[nodiscard]] PeFile read() const {
    constexpr std::uint16_t dll_flag = 0x2000;
    PeFile result;
    result.object.machine = header_.machine == 0x8664 ? EM_X86_64 : header_.machine == 0xaa64 ? EM_AARCH64 : EM_386;
    result.object.is_program = (header_.flags & dll_flag) == 0;
    add_imports(1, 20, 12, result.object.needed);
    add_imports(13, 32, 4, result.object.needed);
    result.file_version = file_version();
    for (const PeSection& section : sections_) {
      // Section names are cut to eight letters.
      if (std::string_view(section.name.data(), section.name.size()) != ".nv_fatb") continue;
      append(result.code.groups,
             read_containers(*file_, section.offset, std::min(section.memory_size, section.file_size), SIZE_MAX,
                             &result.code.bytes));
    }
    return result;
  }

 private:
  [[nodiscard]] std::uint32_t word_at(std::uint64_t offset) const { return file_->record_at<std::uint32_t>(offset); }

  [[nodiscard]] std::uint64_t offset_of(std::uint32_t address) const {
    const PeSection* section = find_first(sections_, [&](const PeSection& each) {
      return address >= each.address && address - each.address < each.file_size;
    });
    if (section == nullptr) throw Error("one of its tables lies outside its sections");
    return std::uint64_t{section->offset} + (address - section->address);
  }

  [[nodiscard]] std::optional<std::uint64_t> directory(std::uint32_t number) const {
    const std::uint32_t address =
        number < word_at(directories_ - 4) ? word_at(directories_ + std::uint64_t{8} * number) : 0;
    return address != 0 ? std::optional(offset_of(address)) : std::nullopt;
  }

  void add_imports(std::uint32_t number, std::uint64_t entry_size, std::uint64_t name_field, Strings& names) const {
    constexpr std::uint64_t most_imports = 4096;
    constexpr std::uint64_t longest_name = 260;
    const std::optional<std::uint64_t> table = directory(number);
    for (std::uint64_t i = 0; table && word_at(*table + i * entry_size + name_field) != 0; ++i) {
      if (i == most_imports) throw Error("it imports more than 4,096 DLLs");
      const std::uint64_t at = offset_of(word_at(*table + i * entry_size + name_field));
      const std::string bytes = file_->read(at, std::min(longest_name, file_->size() - std::min(at, file_->size())));
      add_once(names, bytes.substr(0, bytes.find('\0')));
    }
  }

  // Resources are a tree of type, name and language.
  [[nodiscard]] std::optional<Version> file_version() const {
    constexpr std::uint32_t version_type = 16;
    constexpr std::uint32_t offset_mask = 0x7fffffff;
    constexpr std::uint64_t first_entry = 16;
    constexpr std::uint64_t fixed_part = 40;
    const std::optional<std::uint64_t> root = directory(2);
    const std::uint32_t counts = root ? word_at(*root + 12) : 0;
    for (std::uint64_t i = 0; i < (counts & 0xffffU) + (counts >> 16U); ++i) {
      std::uint64_t entry = *root + first_entry + 8 * i;
      if (word_at(entry) != version_type) continue;
      for (int level = 0; level < 2; ++level) entry = *root + (word_at(entry + 4) & offset_mask) + first_entry;
      const std::uint64_t fixed = offset_of(word_at(*root + (word_at(entry + 4) & offset_mask))) + fixed_part;
      if (word_at(fixed) != 0xfeef04bd) break;
      const auto fields = file_->record_at<std::array<std::uint16_t, 4>>(fixed + 8);
      return Version{fields[1], fields[0], fields[3], fields[2]};
    }
    return std::nullopt;
  }

  const File* file_;
  CoffHeader header_{};
  std::uint64_t directories_ = 0;
  std::vector<PeSection> sections_;
};

}  // namespace

PeFile read_pe(const File& file) { return PeReader(file).read(); }

}  // namespace gpuvet
