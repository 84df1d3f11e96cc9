#pragma once

#include "util/document.h"

namespace gpuvet {

/// `parse_toml` without its limit on depth. It needs no RE2, so a cross build can compile src/embed for its own machine
/// from headers alone.
Document parse_shallow_toml(std::string_view text, const std::string& name, bool is_ours);

}  // namespace gpuvet
