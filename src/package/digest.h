#pragma once

#include "base/file.h"

namespace gpuvet {

/// SHA-256, as sha256sum prints it and as a wheel's RECORD has it.
struct Digest {
  std::string hex;
  std::string base64url;
};

Digest digest_of(const File& file);

}  // namespace gpuvet
