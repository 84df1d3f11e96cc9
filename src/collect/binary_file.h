#pragma once

#include "catalog/catalog.h"
#include "files/file.h"
#include "model/inventory.h"

namespace gpuvet {

/// A program or library of any system. `check`, `inspect` and `audit` all read files through this, and so agree on what
/// a file is. Each method reads only what it needs, and throws Error where the file is damaged.
class BinaryFile {
 public:
  BinaryFile() = default;
  BinaryFile(const BinaryFile&) = delete;
  BinaryFile& operator=(const BinaryFile&) = delete;
  virtual ~BinaryFile() = default;

  /// All but its `symbols`.
  [[nodiscard]] virtual LinkInfo link_info() const = 0;
  virtual std::shared_ptr<const Symbols> symbols() = 0;
  /// Which of NVIDIA's libraries it is, by its soname or else by `name`. This does not throw.
  [[nodiscard]] virtual Identity identity_by_name(const std::string& name, const Catalog& catalog) const = 0;
  /// Adds the version and what else its bytes say, or else `real_name`, which is its name with links followed.
  virtual Identity identify(Identity by_name, const std::string& real_name, const Catalog& catalog) = 0;

  /// From the list of sections alone.
  [[nodiscard]] virtual bool has_gpu_code() const = 0;
  /// Of more than `most` containers, it may read only that many.
  [[nodiscard]] virtual GpuCode gpu_code(std::size_t most) const = 0;
  /// The version of a CUDA runtime that is linked into it.
  [[nodiscard]] virtual std::optional<Version> static_runtime() const = 0;
  /// The machine code of an exported function; empty if there is none.
  virtual std::string function_bytes(const std::string& name) = 0;
};

/// Reads `file` in the format of `os`: ELF or PE. Throws Error if it is not in that format, and ForeignElf for a sound
/// file that is 32-bit or big-endian.
std::unique_ptr<BinaryFile> read_binary(File file, Os os);

}  // namespace gpuvet
