#include "image/decoder.h"

#define ZLIB_CONST
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <vector>

#include "util/error.h"
#include "util/format.h"

namespace gpuvet {
namespace {

[[noreturn]] void refuse_damaged_data(std::string_view reason) {
  throw Error(formatted("its compressed data is damaged ({})", reason));
}

class Inflater {
 public:
  Inflater() {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, with_gzip_header + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater& other) {
    if (inflateCopy(&stream_, &other.stream_) != Z_OK) throw std::bad_alloc();
  }
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  z_stream& stream() { return stream_; }

 private:
  mutable z_stream stream_{};  ///< inflateCopy only reads its source, but does not say so.
};

class GzipDecoder final : public StreamDecoder {
 public:
  std::size_t decode(std::string_view& input, std::span<char> output) override {
    if (!inflater_) inflater_ = std::make_unique<Inflater>();
    z_stream& stream = inflater_->stream();
    stream.next_in = static_cast<const Bytef*>(static_cast<const void*>(input.data()));
    stream.avail_in = static_cast<uInt>(input.size());
    stream.next_out = static_cast<Bytef*>(static_cast<void*>(output.data()));
    stream.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      refuse_damaged_data(stream.msg != nullptr ? stream.msg : zError(status));
    input.remove_prefix(input.size() - stream.avail_in);
    const std::size_t written = output.size() - stream.avail_out;
    if (status == Z_STREAM_END) inflater_.reset();
    return written;
  }

  [[nodiscard]] bool is_between_frames() const override { return !inflater_; }
  [[nodiscard]] std::size_t state_size() const override { return inflater_ ? 40U << 10U : 0; }
  State save() override { return inflater_ ? std::make_shared<Inflater>(*inflater_) : nullptr; }
  void restore(const State& state) override {
    inflater_ = state ? std::make_unique<Inflater>(*static_cast<const Inflater*>(state.get())) : nullptr;
  }

 private:
  std::unique_ptr<Inflater> inflater_;
};

// libzstd cannot copy a stream, but it can keep all of one in memory that the caller gives it. A copy of that memory is
// the state. It has pointers into itself, so it must go back to the same address: there is one workspace for each size
// of window, and it never moves.
class ZstdDecoder final : public StreamDecoder {
 public:
  std::size_t decode(std::string_view& input, std::span<char> output) override {
    if (active_ == nullptr) start_frame(input);
    ZSTD_inBuffer in = {input.data(), input.size(), 0};
    ZSTD_outBuffer out = {output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(active_->stream, &out, &in);
    if (ZSTD_isError(status) != 0) refuse_damaged_data(ZSTD_getErrorName(status));
    input.remove_prefix(in.pos);
    if (status == 0) active_ = nullptr;
    return out.pos;
  }

  [[nodiscard]] bool is_between_frames() const override { return active_ == nullptr; }
  [[nodiscard]] std::size_t state_size() const override { return active_ != nullptr ? active_->memory.size() : 0; }
  State save() override {
    return active_ != nullptr ? std::make_shared<Saved>(Saved{active_, active_->memory}) : nullptr;
  }
  void restore(const State& state) override {
    const auto* saved = static_cast<const Saved*>(state.get());
    active_ = saved != nullptr ? saved->workspace : nullptr;
    if (saved != nullptr) std::copy(saved->memory.begin(), saved->memory.end(), active_->memory.begin());
  }

 private:
  struct Workspace {
    std::vector<char> memory;
    ZSTD_DStream* stream = nullptr;
  };
  struct Saved {
    Workspace* workspace;
    std::vector<char> memory;
  };

  void start_frame(std::string_view input) {
    constexpr std::uint64_t smallest_window = 1U << 20U;
    constexpr std::uint64_t largest_window = 128U << 20U;
    ZSTD_frameHeader header{};
    const std::size_t status = ZSTD_getFrameHeader(&header, input.data(), input.size());
    if (status != 0) refuse_damaged_data(ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : "it is cut short");
    if (header.windowSize > largest_window) throw Error("it is compressed with a window of more than 128 MiB");
    const std::uint64_t window = std::bit_ceil(std::max<std::uint64_t>(header.windowSize, smallest_window));
    active_ = &workspaces_[window];
    active_->memory.resize(ZSTD_estimateDStreamSize(window));
    active_->stream = ZSTD_initStaticDStream(active_->memory.data(), active_->memory.size());
    if (active_->stream == nullptr) throw std::bad_alloc();
    ZSTD_initDStream(active_->stream);
  }

  std::map<std::uint64_t, Workspace> workspaces_;
  Workspace* active_ = nullptr;
};

}  // namespace

std::string packed_if_shorter(std::string_view bytes) {
  constexpr std::size_t least_worth_packing = 512;
  if (bytes.size() < least_worth_packing) return std::string(bytes);
  std::string packed(bytes.size() - 1, '\0');
  const std::size_t size = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1);
  return ZSTD_isError(size) != 0 ? std::string(bytes) : packed.substr(0, size);
}

bool unpack(std::string_view packed, std::span<char> into) {
  return ZSTD_decompress(into.data(), into.size(), packed.data(), packed.size()) == into.size();
}

std::unique_ptr<StreamDecoder> gzip_decoder() { return std::make_unique<GzipDecoder>(); }

std::unique_ptr<StreamDecoder> zstd_decoder() { return std::make_unique<ZstdDecoder>(); }

}  // namespace gpuvet
