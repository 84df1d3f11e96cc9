#pragma once

#include "files/file_system.h"
#include "model/machine.h"

// A Jetson's GPU is part of its chip, and its driver part of Jetson Linux. It has no /dev/nvidia0 and no NVML before
// JetPack 6, and little of either later, so other files have to describe it.
namespace gpuvet {

bool is_jetson(FileSystem& files);

/// Adds the GPU, the release and the device files to what NVML has said, and takes out the failures of NVML.
void read_jetson(FileSystem& files, Machine& machine);

/// For a Jetson that the user has named.
void assume_jetson_linux(const Version& release, Machine& machine);

}  // namespace gpuvet
