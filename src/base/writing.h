#pragma once

#include <string>

// Both make the folder if need be, and throw Error.
namespace gpuvet {

/// Puts a new file in the place of any old one in one step, so that readers and other hard links never see half of it.
void replace_file(const std::string& path, const std::string& text);
void replace_link(const std::string& path, const std::string& target);

}  // namespace gpuvet
