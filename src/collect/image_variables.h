#pragma once

#include "base/file_system.h"
#include "model/machine.h"

namespace gpuvet {

struct ImageVariables {
  Variables variables;
  Strings unread;  ///< Commands that may set some, which only a shell could tell.
};

/// What a process starts with in the image at the root of `files`: the defaults, and an Apptainer sandbox's own.
ImageVariables variables_of_image(FileSystem& files);

}  // namespace gpuvet
