#include "files/read_cache.h"

#include <algorithm>
#include <string_view>

namespace gpuvet {

std::size_t ReadCache::Block::copy(std::uint64_t offset, char* into, std::size_t count) const {
  if (offset < start || offset - start >= size) return 0;
  return std::string_view(bytes.get(), size).copy(into, count, offset - start);
}

std::size_t ReadCache::read_some(std::uint64_t offset, char* into, std::size_t count) {
  constexpr std::uint64_t smallest = 32U << 10U;
  constexpr std::uint64_t largest = 2U << 20U;
  constexpr std::uint64_t close_by = 8U << 10U;
  constexpr std::size_t most_bytes = 8U << 20U;
  constexpr std::size_t most_blocks = 48;
  // A file in /proc claims no size.
  if (offset >= file_size_ || count == 0 || count >= largest) return read_(offset, into, count);
  std::uint64_t length = smallest;
  std::unique_lock lock(mutex_);
  for (const Block& block : blocks_) {
    if (const std::size_t got = block.copy(offset, into, count)) return got;
    const std::uint64_t end = block.start + block.size;
    if (offset >= end && offset - end < close_by) length = std::clamp<std::uint64_t>(4 * block.size, length, largest);
  }
  lock.unlock();

  // A header often points to what lies just before it, as an ELF file's section headers do to their names.
  const std::uint64_t before = length == smallest ? std::min(offset, close_by) : 0;
  Block block = {offset - before};
  length = std::min(std::max(length, before + count), file_size_ - block.start);
  block.bytes = std::make_unique_for_overwrite<char[]>(length);
  block.size = read_(block.start, block.bytes.get(), length);
  const std::size_t got = block.copy(offset, into, count);
  if (got == 0) return read_(offset, into, count);

  lock.lock();
  kept_ += block.size;
  blocks_.push_front(std::move(block));
  for (; kept_ > most_bytes || blocks_.size() > most_blocks; blocks_.pop_back()) kept_ -= blocks_.back().size;
  return got;
}

}  // namespace gpuvet
