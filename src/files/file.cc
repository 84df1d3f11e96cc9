#include "files/file.h"

#include "util/error.h"
#include "util/format.h"

namespace gpuvet {

void File::require(std::uint64_t offset, std::uint64_t count) const {
  if (offset > size_ || count > size_ - offset) {
    throw Error(formatted("it is cut short: it ends at byte {}, before data that it refers to", size_));
  }
}

void File::read_into(std::uint64_t offset, void* into, std::uint64_t count) const {
  require(offset, count);
  for (std::size_t done = 0; done < count;) {
    const std::size_t got = source_->read_some(offset + done, static_cast<char*>(into) + done, count - done);
    if (got == 0) throw Error("it shrank while it was being read");
    done += got;
  }
}

std::string File::read(std::uint64_t offset, std::uint64_t count) const {
  // Real tables that are read whole take a few megabytes.
  constexpr std::uint64_t largest_table = 64U << 20U;
  require(offset, count);
  if (count > largest_table) throw Error("it claims a table of more than 64 MiB");
  std::string bytes(count, '\0');
  read_into(offset, bytes.data(), count);
  return bytes;
}

std::string File::read_start(std::size_t limit) const {
  constexpr std::size_t page = 4096;
  std::string bytes;
  std::size_t done = 0;
  while (done < limit) {
    bytes.resize(std::min<std::size_t>(limit, std::max<std::size_t>(size_, done) + page));
    const std::size_t got = source_->read_some(done, &bytes[done], bytes.size() - done);
    done += got;
    if (got == 0 || done == size_) break;
  }
  bytes.resize(done);
  return bytes;
}

void File::read_in_pieces(const std::function<bool(std::string_view)>& take) const {
  constexpr std::uint64_t at_once = 1U << 20U;
  for (std::uint64_t at = 0; at < size_ && take(read(at, std::min(at_once, size_ - at)));) at += at_once;
}

void File::scan(std::uint64_t offset, std::uint64_t count, const std::function<bool(std::string_view)>& visit) const {
  constexpr std::uint64_t piece = 120U << 10U;
  constexpr std::uint64_t overlap = 256;
  const auto buffer = std::make_unique_for_overwrite<char[]>(std::min(piece + overlap, count));
  for (std::uint64_t done = 0; done < count; done += piece) {
    const std::uint64_t size = std::min(piece + overlap, count - done);
    read_into(offset + done, buffer.get(), size);
    if (!visit({buffer.get(), size})) return;
  }
}

void File::read_whole_lines(std::uint64_t limit, const std::function<void(std::string_view)>& take) const {
  const std::uint64_t end = std::min(size_, limit);
  const std::uint64_t room = std::min<std::uint64_t>(end, 32U << 10U);
  const auto buffer = std::make_unique_for_overwrite<char[]>(room);
  for (std::uint64_t at = 0; at < end;) {
    std::string_view piece(buffer.get(), std::min(room, end - at));
    read_into(at, buffer.get(), piece.size());
    if (const std::size_t last = piece.rfind('\n'); at + piece.size() < end && last != std::string_view::npos)
      piece = piece.substr(0, last + 1);
    take(piece);
    at += piece.size();
  }
}

}  // namespace gpuvet
