#include "binary/pe_symbols.h"

#include "util/error.h"

namespace gpuvet {

PeSymbols::PeSymbols(std::shared_ptr<const PeFile> file)
    : file_(std::move(file)), table_(file_->table(PeFile::Table::exports)) {
  if (table_.address != 0) exports_ = file_->pages().at<ExportHeader>(file_->offset_of(table_.address));
  for (const PeFile::ImportList& list : file_->import_lists(PeFile::Table::imports)) add_imports(list);
}

void PeSymbols::add_imports(const PeFile::ImportList& list) {
  constexpr std::size_t most_imports = 1U << 20U;
  constexpr std::uint64_t hint_size = 2;
  if (list.names == 0) return;
  const PagedFile& pages = file_->pages();
  const VersionNeed& dll = dlls_.emplace_back(VersionNeed{list.dll, ""});
  const std::uint64_t width = file_->is_64_bit() ? 8 : 4;
  for (std::uint64_t at = file_->offset_of(list.names);; at += width) {
    const std::uint64_t entry = file_->is_64_bit() ? pages.at<std::uint64_t>(at) : pages.at<std::uint32_t>(at);
    if (entry == 0) return;
    if (imports_.size() == most_imports) throw Error("it imports more than a million functions");
    const bool is_ordinal = (entry >> (8 * width - 1)) != 0;
    Import& symbol = imports_.emplace_back(
        is_ordinal ? std::string_view(ordinals_.emplace_back("#" + std::to_string(entry & 0xffffU)))
                   : pages.string_at(file_->offset_of(static_cast<std::uint32_t>(entry)) + hint_size));
    symbol.need = &dll;
  }
}

// The names are sorted, which the loader relies on too.
std::optional<std::uint64_t> PeSymbols::index_of(std::string_view name) const {
  if (name.starts_with('#')) {
    const std::int64_t index = parse_integer(name.substr(1)).value_or(-1) - exports_.first_ordinal;
    return index >= 0 ? std::optional(static_cast<std::uint64_t>(index)) : std::nullopt;
  }
  const PagedFile& pages = file_->pages();
  for (std::uint64_t low = 0, high = exports_.name_count; low < high;) {
    const std::uint64_t middle = (low + high) / 2;
    const auto address = pages.at<std::uint32_t>(file_->offset_of(exports_.names) + 4 * middle);
    const int order = pages.string_at(file_->offset_of(address)).compare(name);
    if (order == 0) return pages.at<std::uint16_t>(file_->offset_of(exports_.ordinals) + 2 * middle);
    order < 0 ? low = middle + 1 : high = middle;
  }
  return std::nullopt;
}

std::uint32_t PeSymbols::address_of(std::string_view name) const {
  try {
    const std::optional<std::uint64_t> index = index_of(name);
    if (!index || *index >= exports_.function_count) return 0;
    return file_->pages().at<std::uint32_t>(file_->offset_of(exports_.functions) + 4 * *index);
  } catch (const Error&) {
    return 0;  // Windows finds nothing in a damaged table either.
  }
}

// A forwarded export points into the table itself, at a text.
std::string PeSymbols::forward_of(std::string_view name) const {
  const std::uint32_t address = address_of(name);
  if (address == 0 || address < table_.address || address - table_.address >= table_.size) return "";
  try {
    return std::string(file_->pages().string_at(file_->offset_of(address)));
  } catch (const Error&) {
    return "";
  }
}

std::string PeSymbols::function_bytes(std::string_view name) const {
  const std::uint32_t address = address_of(name);
  return address == 0 || !forward_of(name).empty() ? "" : file_->function_at(address);
}

}  // namespace gpuvet
