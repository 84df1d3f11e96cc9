#pragma once

#include "collect/artifact.h"
#include "files/file_system.h"
#include "model/machine.h"

namespace gpuvet {

/// The run-time class path of the project in `pom`, by the POMs that Maven has fetched. Nothing is downloaded or run.
/// Throws Error if the project's own POM cannot be used.
ProjectClassPath maven_class_path(FileSystem& files, const std::string& pom, const Variables& variables, Cpu cpu);

}  // namespace gpuvet
