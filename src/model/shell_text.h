#pragma once

#include "model/action.h"

namespace gpuvet {

/// What a command of the catalog does, if it only runs programs, sets and unsets variables, and chains these with &&.
/// None if it needs more of a shell, such as a pipe or an expansion. A backslash is taken as part of a Windows path.
Actions plain_actions_of(std::string_view command);

}  // namespace gpuvet
