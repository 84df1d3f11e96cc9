#pragma once

#include "model/finding.h"

namespace gpuvet {

/// One line for `shell`, with the user's text quoted. It is empty if there are no actions, or if one of them cannot be
/// taken there, as `modprobe` cannot in PowerShell.
std::string command_in(Shell shell, const Actions& actions);

/// What a report shows for a fix: its command, or the lines of a Dockerfile if it belongs in an image.
Strings lines_of(const Fix& fix, Shell shell);

}  // namespace gpuvet
