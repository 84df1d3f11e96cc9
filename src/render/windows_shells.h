#pragma once

#include "model/action.h"

namespace gpuvet {

/// Its paths are written as C:\Users\me, and its lists with semicolons.
using WindowsAction = std::variant<RunProgram, SetVariables, PrependFolder, Link>;

/// None if one of the actions means nothing on Windows.
std::vector<WindowsAction> windows_actions(const Actions& actions);

std::string powershell_command(const std::vector<WindowsAction>& actions);
std::string cmd_command(const std::vector<WindowsAction>& actions);

/// Neither shell needs quotes around it. A full path always gets them, since a variable may come to stand for the
/// user's name in it.
bool is_bare_on_windows(std::string_view word);
/// The folder that a path with backslashes lies in.
std::string windows_folder_of(const std::string& path);

}  // namespace gpuvet
