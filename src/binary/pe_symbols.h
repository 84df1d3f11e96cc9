#pragma once

#include <deque>

#include "binary/pe.h"

namespace gpuvet {

/// What a PE file imports and exports. Each import names its DLL, and one by ordinal is called "#12".
class PeSymbols final : public Symbols {
 public:
  /// Throws Error if the tables are damaged.
  explicit PeSymbols(std::shared_ptr<const PeFile> file);

  [[nodiscard]] const std::vector<Import>& imports() const override { return imports_; }
  [[nodiscard]] const std::vector<VersionNeed>& version_needs() const override { return no_needs_; }
  [[nodiscard]] bool defines(const Import& symbol) const override { return address_of(symbol.name) != 0; }
  [[nodiscard]] bool satisfies_version(std::string_view /*version*/) const override { return true; }
  [[nodiscard]] std::string forward_of(std::string_view name) const override;

  /// The machine code of an exported function; empty if there is none.
  [[nodiscard]] std::string function_bytes(std::string_view name) const;

 private:
  struct ExportHeader {
    std::array<std::uint32_t, 4> unused;
    std::uint32_t first_ordinal;
    std::uint32_t function_count;
    std::uint32_t name_count;
    std::uint32_t functions;
    std::uint32_t names;
    std::uint32_t ordinals;
  };

  void add_imports(const PeFile::ImportList& list);
  [[nodiscard]] std::optional<std::uint64_t> index_of(std::string_view name) const;
  /// 0 if it has no such export.
  [[nodiscard]] std::uint32_t address_of(std::string_view name) const;

  std::shared_ptr<const PeFile> file_;
  PeFile::Extent table_;
  ExportHeader exports_{};
  std::deque<VersionNeed> dlls_;
  std::deque<std::string> ordinals_;
  std::vector<Import> imports_;
  std::vector<VersionNeed> no_needs_;
};

}  // namespace gpuvet
