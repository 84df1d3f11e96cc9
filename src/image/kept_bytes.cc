#include "image/kept_bytes.h"

#include <algorithm>

#include "image/decoder.h"

namespace gpuvet {

std::size_t KeptBytes::add(std::uint64_t offset, std::string_view bytes, std::size_t room) {
  constexpr std::size_t overhead = 100;
  constexpr std::uint64_t largest_piece = 32U << 10U;
  const std::uint64_t end = offset + bytes.size();
  std::size_t taken = 0;
  for (std::uint64_t at = offset; at < end && taken + overhead < room;) {
    const auto next = pieces_.upper_bound(at);
    if (next != pieces_.begin()) at = std::max(at, std::prev(next)->first + std::prev(next)->second.size);
    const std::uint64_t gap_end = std::min({end, at + largest_piece, next != pieces_.end() ? next->first : end});
    if (at >= gap_end) continue;
    Piece piece = {gap_end - at, packed_if_shorter(bytes.substr(at - offset, gap_end - at))};
    if (taken + piece.stored.size() + overhead > room) break;
    taken += piece.stored.size() + overhead;
    pieces_[at] = std::move(piece);
    at = gap_end;
  }
  return taken;
}

std::size_t KeptBytes::read(std::uint64_t offset, std::span<char> into) {
  const auto next = pieces_.upper_bound(offset);
  if (next == pieces_.begin()) return 0;
  const auto& [start, piece] = *std::prev(next);
  if (offset - start >= piece.size) return 0;
  if (piece.stored.size() == piece.size) return piece.stored.copy(into.data(), into.size(), offset - start);
  if (unpacked_piece_ != &piece) {
    unpacked_piece_ = nullptr;
    unpacked_.resize(piece.size);
    if (!unpack(piece.stored, unpacked_)) return 0;
    unpacked_piece_ = &piece;
  }
  return unpacked_.copy(into.data(), into.size(), offset - start);
}

}  // namespace gpuvet
