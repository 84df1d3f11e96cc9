#pragma once

#include "model/finding.h"
#include "model/stack.h"

namespace gpuvet {

/// If the stack is an image's, a fix that changes its files or variables says that it belongs in the image's build.
/// Typed on the host, it would do nothing for the image. `fault` is what the fix was made for.
void place_in_image(const Stack& stack, const Finding& fault, Fix& fix);
void place_in_image(const Stack& stack, std::vector<Finding>& findings);

}  // namespace gpuvet
