#pragma once

#include <string_view>
#include <vector>

#include "model/code.h"

namespace gpuvet {

/// The three causes that resolved reports with this text's words most often had, likeliest first.
std::vector<Code> causes_by_words(std::string_view text);

}  // namespace gpuvet
