#include "os/output_file.h"

#include "files/file_system.h"
#include "os/disk.h"
#include "os/this_process.h"
#include "os/win32.h"
#include "util/error.h"
#include "util/format.h"

namespace gpuvet {

OutputFile::OutputFile(const std::string& path, Kind kind, Strings inputs)
    : name_(path), path_(win32::own_path(win32::long_path(path))), kind_(std::move(kind)), inputs_(std::move(inputs)) {
  // NUL, CON and named pipes.
  is_stream_ = path_.starts_with("//./");
  if (is_stream_) return;
  path_ = FileSystem(disk()).real_path(path_);
  static_cast<void>(require_replaceable());
}

void OutputFile::append(const std::string& text) const {
  const Descriptor stream = win32::open_path(path_, GENERIC_WRITE);
  if (stream.number() < 0 || !win32::write_all(win32::handle_of(stream), text))
    throw Error(formatted("cannot write {}: {}", name_, win32::message_for()));
}

}  // namespace gpuvet
