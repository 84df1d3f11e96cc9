#pragma once

#include <elf.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/file_window.h"
#include "files/paged_file.h"
#include "model/inventory.h"

namespace gpuvet {

/// Thrown for a sound ELF file that is 32-bit or big-endian.
class ForeignElf : public Error {
 public:
  explicit ForeignElf(bool is_32_bit)
      : Error(is_32_bit ? "it is a 32-bit file" : "it is a big-endian file"), is_32_bit_(is_32_bit) {}

  [[nodiscard]] bool is_32_bit() const { return is_32_bit_; }

 private:
  bool is_32_bit_;
};

struct Section {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t address = 0;
};

/// The structure of a 64-bit ELF program or shared library. Methods throw Error on a damaged file.
class ElfFile {
 public:
  explicit ElfFile(File file);

  [[nodiscard]] const PagedFile& bytes() const { return bytes_; }
  [[nodiscard]] const File& file() const { return bytes_.file(); }
  [[nodiscard]] int machine() const { return header_.e_machine; }

  /// The loader ignores sections, so a file whose section table is damaged can still load.
  [[nodiscard]] const Section* section(std::string_view name) const;
  [[nodiscard]] std::optional<std::uint64_t> dynamic_value(std::int64_t tag) const;
  /// The file offset of the table that a dynamic entry points to.
  [[nodiscard]] std::optional<std::uint64_t> dynamic_table(std::int64_t tag) const;
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address) const;
  [[nodiscard]] std::string_view dynamic_string(std::uint64_t index) const;
  [[nodiscard]] bool dynamic_string_is(std::uint64_t index, std::string_view text) const;
  [[nodiscard]] std::uint64_t dynamic_strings() const { return strings_; }

  /// All but `symbols`.
  [[nodiscard]] LinkInfo object() const;

 private:
  void read_header(FileWindow& window);
  void read_segments(FileWindow& window);
  [[nodiscard]] std::vector<Section> read_sections() const;

  PagedFile bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> loads_;
  std::vector<std::pair<std::int64_t, std::uint64_t>> dynamic_;
  std::string interpreter_;
  std::uint64_t strings_ = 0;
  mutable std::optional<std::vector<Section>> sections_;
};

}  // namespace gpuvet
