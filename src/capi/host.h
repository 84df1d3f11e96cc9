#pragma once

#include <memory>

#include "session/session.h"

namespace gpuvet {

/// The gpuvet program that goes with this library; empty if there is none.
std::string find_program();

/// A session whose target is the calling process, as built with those versions of CUDA and cuDNN, or 0.
std::unique_ptr<Session> look_at_host(int built_with_cuda, int built_with_cudnn);

}  // namespace gpuvet
