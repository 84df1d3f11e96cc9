#include "files/file_window.h"

#include <algorithm>

namespace gpuvet {

void FileWindow::prefetch(std::uint64_t offset, std::uint64_t count) {
  if (offset >= file_->size()) return;
  from(offset, std::min({count, most_ahead, file_->size() - offset}));
  ahead_ = std::min(count, most_ahead);
}

void FileWindow::move_to(std::uint64_t offset, std::uint64_t count) {
  constexpr std::uint64_t close_by = 4096;
  constexpr std::uint64_t least_ahead = 256;
  ahead_ = offset - last_ <= close_by ? std::clamp(4 * ahead_, least_ahead, most_ahead) : least_ahead;
  const std::uint64_t size = std::max(count, std::min(ahead_, file_->size() - std::min(offset, file_->size())));
  size_ = 0;  // in case the read fails
  if (buffer_.size() < size) buffer_.resize(size);
  file_->read_into(offset, buffer_.data(), size);
  start_ = offset;
  size_ = size;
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
