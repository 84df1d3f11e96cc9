#pragma once

#include <functional>

#include "model/machine.h"
#include "model/platform.h"
#include "privacy/home_folders.h"

namespace gpuvet {

// What the system says about the running process.

/// main's arguments in UTF-8, without the program's name.
Strings own_arguments(int count, char** arguments);
/// A path that starts this program again.
std::string own_program();
/// A path that the user typed, as util/path.h spells paths. The second is for an argument that may name several.
std::string path_from_argument(const std::string& argument);
Strings paths_from_argument(const std::string& argument);

Platform this_platform();
/// Windows ignores the case of a variable's name, so there gpuvet has them in upper case.
std::string variable_name(const std::string& name);
Variables own_variables();
std::string own_working_folder();
/// The user, their home folder and the host's name.
Owner this_owner();
/// What dmesg prints. Empty where that is not permitted.
std::string read_kernel_log();

/// Every library that is read stays open, and several frameworks together have hundreds. `false` puts the limit back.
void allow_many_open_files(bool many);

/// For a child that calls the driver: it dies with its parent, and a crash leaves no core file and opens no dialog.
void become_helper();
/// Without the libraries' own clean-up, which may hang.
[[noreturn]] void exit_at_once(int status);

/// Opens a file or a pipe, or standard input for "-". The result gives the next piece each time, and an empty one at
/// the end. Both throw Error, without the path.
std::function<std::string()> open_stream(const std::string& path);

}  // namespace gpuvet
