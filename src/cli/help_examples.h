#pragma once

#include <string>
#include <string_view>

namespace gpuvet {

/// The examples that end the help of this command, as lines of a shell script. The program's own are under "gpuvet".
std::string examples_of(std::string_view command);

}  // namespace gpuvet
