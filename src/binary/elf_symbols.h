#pragma once

#include <map>
#include <span>

#include "binary/elf.h"

namespace gpuvet {

/// An ELF file's dynamic symbols, looked up through its own hash table as the loader does.
class ElfSymbols : public Symbols {
 public:
  /// Throws Error on damaged tables.
  explicit ElfSymbols(std::shared_ptr<const ElfFile> elf);

  [[nodiscard]] const std::vector<Import>& imports() const override { return imports_; }
  [[nodiscard]] const std::vector<VersionNeed>& version_needs() const override { return version_needs_; }
  [[nodiscard]] bool defines(const Import& symbol) const override;
  void remove_defined(std::vector<const Import*>& symbols) const override;
  [[nodiscard]] bool satisfies_version(std::string_view version) const override;

  /// The machine code of an exported function; empty if there is none.
  [[nodiscard]] std::string function_bytes(const std::string& name) const;

 private:
  struct GnuHash {
    std::uint32_t first_hashed = 0;
    std::uint32_t shift = 0;
    std::string bloom;
    std::string buckets;
    std::uint64_t chains = 0;
  };

  void read_hash_table();
  void read_version_definitions();
  void read_imports();
  [[nodiscard]] std::map<int, VersionNeed> read_version_needs();
  [[nodiscard]] std::uint64_t end_of_imports() const;
  [[nodiscard]] Elf64_Sym symbol_at(std::uint64_t index) const;
  [[nodiscard]] bool matches(std::uint64_t index, const Import& wanted) const;
  [[nodiscard]] bool passes_filter(std::uint32_t hash) const;
  [[nodiscard]] std::uint64_t chain_start(std::uint32_t hash) const;
  [[nodiscard]] std::uint64_t link_offset(std::uint64_t index) const;
  template <class Test>
  [[nodiscard]] std::optional<std::uint64_t> find_in_chain(std::uint64_t index, std::uint32_t hash, Test test) const;
  /// Sets those that it defines to null.
  void clear_defined(std::span<const Import*> symbols) const;
  [[nodiscard]] std::optional<std::uint64_t> find(const Import& wanted) const;
  [[nodiscard]] std::optional<std::uint64_t> find_by_sysv_hash(const Import& wanted) const;

  std::shared_ptr<const ElfFile> elf_;
  std::uint64_t symbols_;
  std::optional<std::uint64_t> symbol_versions_;
  std::optional<GnuHash> gnu_hash_;
  std::optional<std::uint64_t> sysv_hash_;
  std::map<int, std::string_view> defined_versions_;
  std::vector<VersionNeed> version_needs_;
  std::vector<Import> imports_;
};

}  // namespace gpuvet
