#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace gpuvet {

/// Turns many small reads of one file into few large ones, for a disk where each call is a round trip. A read that
/// goes on from an earlier one fetches four times as much. Several threads may read at once.
class ReadCache {
 public:
  /// As ByteSource::read_some.
  using Read = std::function<std::size_t(std::uint64_t offset, char* into, std::size_t count)>;

  ReadCache(std::uint64_t file_size, Read read) : file_size_(file_size), read_(std::move(read)) {}

  std::size_t read_some(std::uint64_t offset, char* into, std::size_t count);

 private:
  struct Block {
    std::uint64_t start = 0;
    std::size_t size = 0;
    std::unique_ptr<char[]> bytes;

    /// 0 if it does not hold that offset.
    std::size_t copy(std::uint64_t offset, char* into, std::size_t count) const;
  };

  std::uint64_t file_size_;
  Read read_;
  std::mutex mutex_;
  std::list<Block> blocks_;  ///< Newest first.
  std::size_t kept_ = 0;
};

}  // namespace gpuvet
