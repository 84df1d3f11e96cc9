#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "util/threads.h"

namespace gpuvet {

/// The bytes of one file, wherever they are kept. Several threads may read at once.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// The size when it was opened. Files in /proc claim none, and still have bytes to read.
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// Reads up to `count` bytes and returns how many it got, which is 0 only at the end. Throws Error.
  virtual std::size_t read_some(std::uint64_t offset, char* into, std::size_t count) const = 0;
  /// Null unless each call takes long, as on a network file system. Calls then gain from waiting side by side on these.
  [[nodiscard]] virtual const Threads* threads_for_waiting() const { return nullptr; }
};

/// Room for a file that has to be unpacked before it can be read out of order. It has no name, and is gone with this
/// object.
class ScratchFile : public ByteSource {
 public:
  /// Throws Error if there is no room.
  virtual void append(std::string_view bytes) = 0;
};

/// One that is kept in this process's memory, and starts with `bytes`.
std::unique_ptr<ScratchFile> bytes_in_memory(std::string bytes = "");

}  // namespace gpuvet
