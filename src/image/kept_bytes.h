#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace gpuvet {

/// Scattered parts of one stream. They are held compressed, since symbol tables and records shrink to a quarter.
class KeptBytes {
 public:
  /// Adds those of the bytes that it lacks, as far as they fit into `room`, and returns how much of that it took.
  std::size_t add(std::uint64_t offset, std::string_view bytes, std::size_t room);
  /// Returns how many bytes it filled in: none if it lacks the first, and perhaps fewer than it has.
  std::size_t read(std::uint64_t offset, std::span<char> into);

 private:
  struct Piece {
    std::size_t size = 0;
    std::string stored;  ///< Compressed if it is shorter than `size`.
  };

  std::map<std::uint64_t, Piece> pieces_;  ///< They do not overlap.
  const Piece* unpacked_piece_ = nullptr;
  std::string unpacked_;
};

}  // namespace gpuvet
