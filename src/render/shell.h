#pragma once

#include "model/action.h"

namespace gpuvet {

/// One line for `shell`, with the user's text quoted. It is empty if there are no actions, or if one of them cannot be
/// taken there, as `modprobe` cannot in PowerShell.
std::string command_in(Shell shell, const Actions& actions);

}  // namespace gpuvet
