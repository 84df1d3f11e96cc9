#pragma once

#include <array>

#include "files/paged_file.h"
#include "model/inventory.h"

namespace gpuvet {

struct PeSection {
  std::array<char, 8> name;
  std::uint32_t memory_size;
  std::uint32_t address;
  std::uint32_t file_size;
  std::uint32_t offset;
  std::array<std::uint32_t, 4> unused;

  [[nodiscard]] std::uint32_t size() const { return std::min(memory_size, file_size); }
};

/// A Windows program or DLL. Each method reads only what it needs, and throws Error where the file is damaged.
class PeFile {
 public:
  enum class Table { exports = 0, imports = 1, resources = 2, functions = 3, delayed_imports = 13 };
  /// Addresses are those of the loaded image, less its base.
  struct Extent {
    std::uint32_t address = 0;
    std::uint32_t size = 0;
  };
  /// One DLL that it imports from.
  struct ImportList {
    std::string_view dll;
    std::uint32_t names = 0;  ///< The address of the list of what it takes.
  };

  explicit PeFile(File file);

  [[nodiscard]] const PagedFile& pages() const { return pages_; }
  [[nodiscard]] bool is_64_bit() const { return is_64_bit_; }
  /// Names are cut to eight letters. Null if there is none.
  [[nodiscard]] const PeSection* section(std::string_view name) const;
  /// Its address is 0 if there is none.
  [[nodiscard]] Extent table(Table which) const;
  [[nodiscard]] std::uint64_t offset_of(std::uint32_t address) const;
  [[nodiscard]] std::vector<ImportList> import_lists(Table which) const;

  /// With its processor as ELF numbers it.
  [[nodiscard]] LinkInfo object() const;
  /// These two are from its version resource.
  [[nodiscard]] std::optional<Version> file_version() const;
  [[nodiscard]] std::string description() const;
  /// The machine code of the function at `address`.
  [[nodiscard]] std::string function_at(std::uint32_t address) const;
  /// Of more than `most` containers, that many are read.
  [[nodiscard]] GpuCode gpu_code(std::size_t most) const;
  /// The version of the CUDA runtime inside it, be it cudart or a DLL that links it statically.
  [[nodiscard]] std::optional<Version> runtime_version() const;

 private:
  [[nodiscard]] std::uint32_t word_at(std::uint64_t offset) const { return pages_.at<std::uint32_t>(offset); }
  [[nodiscard]] std::string version_resource() const;

  PagedFile pages_;
  std::uint16_t machine_ = 0;
  bool is_dll_ = false;
  bool is_64_bit_ = false;
  std::uint64_t optional_header_ = 0;
  std::vector<PeSection> sections_;
};

}  // namespace gpuvet
