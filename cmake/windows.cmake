# What gpuvet.exe needs beyond its source. It imports only DLLs that are part of Windows 10.
target_link_options(gpuvet PRIVATE -static)
