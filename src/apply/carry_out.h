#pragma once

#include "model/change.h"

namespace gpuvet {

/// Every file and folder that a fix may touch in an environment.
Strings reach_of(const Change& change, const Environment& environment, const Toolbox& toolbox);

/// Runs its package commands and makes its links. Throws Error at the first that fails.
void install(const Change& change);

/// Adds `hook` to the one that the environment has.
void add_hook(const Hook& hook, const Environment& environment);

}  // namespace gpuvet
