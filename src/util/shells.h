#pragma once

#include "util/names.h"

// What the shells of Windows make of special characters. `shell_quoted` in text.h has the rules of a POSIX shell.
namespace gpuvet {

/// `powershell` is Windows PowerShell 5.1 and later, and `cmd` is the prompt of cmd.exe, not a batch file.
enum class Shell { posix, powershell, cmd };
inline constexpr Named<Shell> shell_names[] = {
    {Shell::posix, "posix"}, {Shell::powershell, "powershell"}, {Shell::cmd, "cmd"}};

/// `text` as it has to stand between PowerShell's double quotes, or outside any quotes in cmd.
std::string escaped_for(Shell windows_shell, std::string_view text);
std::string unescaped_for(Shell windows_shell, std::string_view text);
/// ${env:NAME} or %NAME%.
std::string variable_in(Shell windows_shell, std::string_view name);

/// Windows hands a program one line, which its C runtime splits. This is `word` between double quotes in that line.
std::string escaped_for_c_runtime(std::string_view word);

}  // namespace gpuvet
