#pragma once

#include "collect/python.h"
#include "collect/windows_disk.h"

// The functions of python.h, for a Python of Windows.
namespace gpuvet {

Python windows_python_at(FileSystem& files, const WindowsDisk& disk, const std::string& interpreter,
                         const Scenario& scenario);
/// Also finds the embedded Python of a program such as ComfyUI.
std::optional<Python> windows_python_in(FileSystem& files, const WindowsDisk& disk, const std::string& folder,
                                        const Scenario& scenario);
std::optional<Python> active_windows_python(FileSystem& files, const WindowsDisk& disk, const Scenario& scenario);

/// Adds what this interpreter does to the DLL search of everything that it imports.
void start_in(const Python& python, FileSystem& files, Consumer& consumer);

}  // namespace gpuvet
