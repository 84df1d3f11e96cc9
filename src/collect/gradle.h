#pragma once

#include "collect/artifact.h"
#include "files/file_system.h"
#include "model/machine.h"

namespace gpuvet {

bool is_gradle_project(FileSystem& files, const std::string& folder);

/// The run-time class path of a Gradle project, from its lock file and Gradle's cache. A build script is a program, so
/// without a lock file the whole class path is a gap.
ProjectClassPath gradle_class_path(FileSystem& files, const std::string& folder, const Variables& variables);

}  // namespace gpuvet
