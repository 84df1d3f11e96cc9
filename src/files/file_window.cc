#include "files/file_window.h"

#include <algorithm>

namespace gpuvet {
namespace {

// Reads `least` bytes, and up to `most` if one call gives them. In a compressed layer, a byte more than is needed may
// cost a second.
std::uint64_t read_ahead(const File& file, std::uint64_t offset, std::uint64_t least, std::uint64_t most,
                         std::string& buffer) {
  most = std::max(least, std::min(most, file.size() - std::min(offset, file.size())));
  if (buffer.size() < most) buffer.resize(most);
  const std::uint64_t got = most > least ? file.source()->read_some(offset, buffer.data(), most) : 0;
  if (got < least) file.read_into(offset + got, &buffer[got], least - got);
  return std::max(got, least);
}

}  // namespace

void FileWindow::prefetch(std::uint64_t offset, std::uint64_t count) {
  if (offset >= file_->size()) return;
  ahead_ = std::min(count, most_ahead);
  last_ = offset;
  if (offset >= start_ && std::min(offset + ahead_, file_->size()) <= start_ + size_) return;
  size_ = 0;  // in case the read fails
  size_ = read_ahead(*file_, offset, 1, ahead_, buffer_);
  start_ = offset;
}

void FileWindow::move_to(std::uint64_t offset, std::uint64_t count) {
  constexpr std::uint64_t close_by = 4096;
  constexpr std::uint64_t least_ahead = 256;
  ahead_ = offset - last_ <= close_by ? std::clamp(4 * ahead_, least_ahead, most_ahead) : least_ahead;
  size_ = 0;  // in case the read fails
  size_ = read_ahead(*file_, offset, count, ahead_, buffer_);
  start_ = offset;
}

std::string_view FileWindow::string_at(std::uint64_t offset) {
  constexpr std::size_t longest = 1U << 20U;
  for (std::uint64_t count = 1; count <= longest;) {
    const std::string_view rest = from(offset, count);
    if (const std::size_t end = rest.find('\0'); end != std::string_view::npos) return rest.substr(0, end);
    count = std::max<std::uint64_t>(rest.size() + 1,
                                    std::min<std::uint64_t>({2 * rest.size(), file_->size() - offset, longest}));
  }
  throw Error("it holds a name of more than 1 MiB");
}

}  // namespace gpuvet
