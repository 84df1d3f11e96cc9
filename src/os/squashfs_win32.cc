#include "os/squashfs.h"

#include "util/error.h"

namespace gpuvet {

std::unique_ptr<FileTree> squashfs_tree(const std::string& /*path*/, std::uint64_t /*offset*/) {
  throw Error("gpuvet.exe cannot read a SIF file or a squashfs. Use the Linux program, as under WSL");
}

}  // namespace gpuvet
