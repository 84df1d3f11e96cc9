#pragma once

#include "binary/elf.h"
#include "model/gpu_code.h"

namespace gpuvet {

/// The targets in a file's fatbin sections, from the entry headers alone. Throws Error on a damaged section.
/// Of more than `most` containers, that many are read, evenly spread.
GpuCode read_gpu_code(const ElfFile& elf, std::size_t most = SIZE_MAX);

/// The same for one section's worth of containers.
std::vector<GpuCode::Group> read_containers(const File& file, std::uint64_t offset, std::uint64_t size,
                                            std::size_t most = SIZE_MAX, std::map<int, std::uint64_t>* bytes = nullptr);

}  // namespace gpuvet
