#pragma once

#include <elf.h>

#include "files/tar_entries.h"
#include "image/decompressor.h"

namespace gpuvet {

/// Has a Decompressor keep the parts of a tar that a check will probably read. This saves time, and changes no answer.
class LikelyReads {
 public:
  /// `tar` is the file that `decompressor` opened last.
  LikelyReads(File tar, Decompressor& decompressor) : tar_(std::move(tar)), decompressor_(&decompressor) {}

  /// For each entry, as the first pass comes to it. It never makes the decoder go back.
  void keep_parts_of(const TarEntry& entry);

 private:
  /// A part of the entry at hand.
  struct Range {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  struct FatbinCursor {
    std::uint64_t next = 0;  ///< Where the next header is, or is to be sought from.
    std::uint64_t container_end = 0;
  };

  void keep_library(bool is_nvidias);
  void pass_through(const std::vector<Range>& headers, bool may_have_fatbins);
  void keep_fatbin_headers(std::uint64_t offset, std::string_view piece, FatbinCursor& cursor);
  void keep_tables(const std::vector<Elf64_Shdr>& sections, std::size_t names_index);
  void keep_version_getters(const std::vector<Elf64_Shdr>& sections);

  /// Empty unless they are in the library's head, or were decoded a moment ago, or are still to come.
  [[nodiscard]] std::string bytes_at_hand(Range part) const;
  [[nodiscard]] Range pages_of(Range part) const;
  void keep(Range part);

  File tar_;
  Decompressor* decompressor_;
  const TarEntry* entry_ = nullptr;
  std::string head_;  ///< The start of the library at hand.
};

}  // namespace gpuvet
