#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace gpuvet {

/// zlib or libzstd, with a state that can be saved and taken up again.
class StreamDecoder {
 public:
  /// Null stands for the start of a frame, where there is nothing to remember.
  using State = std::shared_ptr<const void>;

  StreamDecoder() = default;
  StreamDecoder(const StreamDecoder&) = delete;
  StreamDecoder& operator=(const StreamDecoder&) = delete;
  virtual ~StreamDecoder() = default;

  /// Takes bytes off the front of `input`, and returns how many it wrote. It stops at the end of a frame. At the start
  /// of one, `input` has to hold the frame's whole header. Throws Error if the data is damaged.
  virtual std::size_t decode(std::string_view& input, std::span<char> output) = 0;
  [[nodiscard]] virtual bool is_between_frames() const = 0;
  /// About how much memory `save` would take now.
  [[nodiscard]] virtual std::size_t state_size() const = 0;
  [[nodiscard]] virtual State save() = 0;
  /// Only for a state that this decoder saved.
  virtual void restore(const State& state) = 0;
};

/// Compresses bytes that are kept in memory, or copies them where that gains nothing.
std::string packed_if_shorter(std::string_view bytes);
/// False unless that fills `into` exactly.
bool unpack(std::string_view packed, std::span<char> into);

std::unique_ptr<StreamDecoder> gzip_decoder();
std::unique_ptr<StreamDecoder> zstd_decoder();

}  // namespace gpuvet
