#pragma once

#include "files/byte_source.h"
#include "os/descriptor.h"

namespace gpuvet {

/// One read call, which threads may make on the same file at once. Throws Error.
std::size_t read_at(const Descriptor& file, std::uint64_t offset, char* into, std::size_t count);

/// An open file of the disk. While the disk is slow, it reads through a ReadCache.
std::unique_ptr<ByteSource> disk_file(Descriptor file, std::uint64_t size);

}  // namespace gpuvet
