#pragma once

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/file.h"

namespace gpuvet {

/// Random access that reads only the pages it touches: a symbol table can be 90 MB, of which a check needs a few.
/// Reading past the end throws Error.
class PagedFile {
 public:
  explicit PagedFile(File file) : file_(std::move(file)) {}

  [[nodiscard]] const File& file() const { return file_; }

  template <class T>
  [[nodiscard]] T at(std::uint64_t offset) const {
    const std::string_view rest = rest_of_page(offset);
    return rest.size() >= sizeof(T) ? ByteView(rest).at<T>(0) : file_.record_at<T>(offset);
  }

  /// Valid for as long as this object.
  [[nodiscard]] std::string_view string_at(std::uint64_t offset) const;
  [[nodiscard]] bool has_string_at(std::uint64_t offset, std::string_view text) const;

 private:
  static constexpr std::uint64_t page_size = 4096;
  using PageTable = std::array<const char*, 256>;

  [[nodiscard]] std::string_view rest_of_page(std::uint64_t offset) const;

  const char* read_around(std::uint64_t number, PageTable& table) const;

  File file_;
  mutable std::vector<std::unique_ptr<char[]>> blocks_;
  mutable std::vector<std::unique_ptr<PageTable>> tables_;
  mutable std::deque<std::string> strings_across_pages_;
};

}  // namespace gpuvet
