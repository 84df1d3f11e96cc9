#pragma once

#include <map>
#include <string>

namespace gpuvet {

/// Each gives bytes to one of our parsers, and its result to the code that uses it. Only Error may come out.
using FuzzTarget = void (*)(const std::string& bytes);
const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace gpuvet
