// The page opens no archives or images, which keeps six libraries out of its download. These functions take the place
// of those that call them.
#include "files/tar_entries.h"
#include "files/zip.h"
#include "image/decoder.h"
#include "util/error.h"

namespace gpuvet {
namespace {

[[noreturn]] void refuse_archive() {
  throw Error("this page opens no archives or images, but the program gpuvet does");
}

}  // namespace

class Zip::Source {};
// NOLINTNEXTLINE(performance-unnecessary-value-param): zip.h declares it so.
Zip::Zip(File /*file*/) : archive_(nullptr, nullptr) { refuse_archive(); }
Zip::~Zip() = default;
void Zip::read(std::size_t /*index*/, const std::function<bool(std::string_view)>& /*take*/) const { refuse_archive(); }

void each_tar_entry(const File& /*file*/, TarEndMark /*end_mark*/, const std::function<void(TarEntry)>& /*visit*/) {
  refuse_archive();
}

std::string packed_if_shorter(std::string_view /*bytes*/) { refuse_archive(); }
bool unpack(std::string_view /*packed*/, std::span<char> /*into*/) { refuse_archive(); }
std::unique_ptr<StreamDecoder> gzip_decoder() { refuse_archive(); }
std::unique_ptr<StreamDecoder> zstd_decoder() { refuse_archive(); }

}  // namespace gpuvet
