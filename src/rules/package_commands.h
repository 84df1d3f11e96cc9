#pragma once

#include "model/stack.h"

// The commands of pip, uv and conda for a stack's environment.
namespace gpuvet {

/// The tool that looks after a build: the one that installed it, or else its environment's.
Installer installer_of(const Stack& stack, const Build& build);

/// With `again`, the packages are unpacked anew and nothing else is touched.
std::vector<Strings> install_commands(const Stack& stack, Installer installer, const Strings& arguments,
                                      bool again = false);
std::vector<Strings> uninstall_commands(const Stack& stack, Installer installer, const Strings& packages);
/// Installs into a folder of its own, outside any environment.
Strings install_aside(const Stack& stack, Installer installer, const std::string& folder, const Strings& arguments);

}  // namespace gpuvet
