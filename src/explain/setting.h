#pragma once

#include "explain/conditions.h"
#include "model/report.h"

namespace gpuvet {

/// Where the text's program runs and what installs its packages. `platforms` are the text's words for Windows and WSL.
void read_setting(const Strings& platforms, Conditions& conditions, Stack& stack);

/// How the reader calls pip: "python -m pip", "uv pip" or the Python that ComfyUI embeds.
std::string pip_of(const Stack& stack);

/// Puts root last on a shared machine, and keeps the first four fixes of each finding.
void fit_to_setting(Report& report);

}  // namespace gpuvet
