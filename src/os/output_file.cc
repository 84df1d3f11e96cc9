#include "os/output_file.h"

#include "os/disk.h"
#include "os/on_disk.h"
#include "os/writing.h"
#include "util/format.h"

namespace gpuvet {

std::optional<unsigned> OutputFile::require_replaceable() const {
  constexpr unsigned anybody_may_write = 0222;
  constexpr unsigned permissions = 0777;
  const auto refusal = [&](const std::string& reason) {
    return Error(formatted("{} {}, so nothing was written. Name another output, or move that away", name_, reason));
  };
  on_disk::Entry entry;
  if (!succeeds([&] { entry = on_disk::entry_at(path_); }) || entry.mode == 0) return std::nullopt;
  const std::uint32_t type = entry.mode & on_disk::type_bits;
  if (type != on_disk::file_type) throw refusal(type == on_disk::folder_type ? "is a folder" : "is not a file");
  if (any(inputs_, [&](const std::string& input) { return !input.empty() && disk().status(input).id == entry.id; }))
    throw refusal("is an input of this command");
  if ((entry.mode & anybody_may_write) == 0 || !disk().may_read_and_write(path_)) throw refusal("is read-only");
  if (entry.size > 0 && !kind_.is_earlier_output(path_))
    throw refusal(formatted("exists and is not {} as gpuvet wrote it", kind_.name));
  return entry.mode & permissions;
}

// The place is looked at again, since the work may have taken minutes.
void OutputFile::write(const std::string& text) const {
  is_stream_ ? append(text) : replace_file(path_, text, {require_replaceable()});
}

}  // namespace gpuvet
