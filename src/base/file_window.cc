#include "base/file_window.h"

#include <algorithm>

namespace gpuvet {

void FileWindow::move_to(std::uint64_t offset, std::uint64_t count) {
  constexpr std::uint64_t close_by = 4096;
  constexpr std::uint64_t least_ahead = 256;
  constexpr std::uint64_t most_ahead = 32U << 10U;
  ahead_ = offset - last_ <= close_by ? std::clamp(4 * ahead_, least_ahead, most_ahead) : least_ahead;
  const std::uint64_t size = std::max(count, std::min(ahead_, file_->size() - std::min(offset, file_->size())));
  size_ = 0;  // in case the read fails
  if (buffer_.size() < size) buffer_.resize(size);
  file_->read_into(offset, buffer_.data(), size);
  start_ = offset;
  size_ = size;
}

}  // namespace gpuvet
