#include "base/paged_file.h"

#include <algorithm>

namespace gpuvet {

std::string_view PagedFile::rest_of_page(std::uint64_t offset) const {
  constexpr std::uint64_t farthest = std::uint64_t{64} << 30U;
  if (offset >= std::min(file_.size(), farthest)) throw Error("it is cut short, or a table points outside it");
  const std::uint64_t number = offset / page_size;
  const std::uint64_t length = std::min(page_size, file_.size() - number * page_size);
  const std::uint64_t table = number / std::tuple_size_v<PageTable>;
  if (table >= tables_.size()) tables_.resize(table + 1);
  if (!tables_[table]) tables_[table] = std::make_unique<PageTable>();
  const char* page = (*tables_[table])[number % std::tuple_size_v<PageTable>];
  if (page == nullptr) page = read_around(number, *tables_[table]);
  return std::string_view(page, length).substr(offset % page_size);
}

// A file that has been asked for many pages is having its symbols searched, which touches their neighbours too.
const char* PagedFile::read_around(std::uint64_t number, PageTable& table) const {
  constexpr std::size_t many_reads = 12;
  const std::uint64_t count = blocks_.size() < many_reads ? 1 : 4;
  const std::uint64_t first = number / count * count;
  const std::uint64_t length = std::min(count * page_size, file_.size() - first * page_size);
  auto block = std::make_unique_for_overwrite<char[]>(length);
  file_.read_into(first * page_size, block.get(), length);
  for (std::uint64_t i = 0; i * page_size < length; ++i) table[(first + i) % table.size()] = &block[i * page_size];
  blocks_.push_back(std::move(block));
  return table[number % table.size()];
}

std::string_view PagedFile::string_at(std::uint64_t offset) const {
  constexpr std::size_t longest = 1U << 20U;
  std::string text;
  while (text.size() < longest) {
    const std::string_view rest = rest_of_page(offset + text.size());
    const std::size_t end = rest.find('\0');
    if (end != std::string_view::npos && text.empty()) return rest.substr(0, end);
    text += rest.substr(0, end);
    if (end != std::string_view::npos) return strings_across_pages_.emplace_back(std::move(text));
  }
  throw Error("it holds a name of more than 1 MiB");
}

bool PagedFile::has_string_at(std::uint64_t offset, std::string_view text) const {
  for (;;) {
    const std::string_view rest = rest_of_page(offset);
    if (rest.size() > text.size()) return rest[text.size()] == '\0' && rest.starts_with(text);
    if (!text.starts_with(rest)) return false;
    text.remove_prefix(rest.size());
    offset += rest.size();
  }
}

}  // namespace gpuvet
