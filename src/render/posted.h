#pragma once

#include "model/report.h"
#include "privacy/home_folders.h"

namespace gpuvet {

/// For a format that is meant to be posted: leaves no home folder or user's name in the texts that a report shows.
void hide_home_folders(Report& report, const Owner& owner);

}  // namespace gpuvet
