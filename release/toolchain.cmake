# Builds with what toolchain.py provides, and with nothing of the machine's. Each file of platforms/ includes this one,
# after it has set GPUVET_PLATFORM and the `triple` that its compiler's name starts with.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
set(GPUVET_RELEASE_TOOLCHAIN "${checkout}/.toolchain/${GPUVET_PLATFORM}")
set(GPUVET_RUNTIME_NOTICE "${GPUVET_RELEASE_TOOLCHAIN}/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION")
set(GPUVET_HOST_COMPILER "${GPUVET_RELEASE_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++")

set(CMAKE_C_COMPILER "${GPUVET_RELEASE_TOOLCHAIN}/bin/${triple}-gcc")
set(CMAKE_CXX_COMPILER "${GPUVET_RELEASE_TOOLCHAIN}/bin/${triple}-g++")
set(CMAKE_C_FLAGS_INIT "${platform_flags} \"-ffile-prefix-map=${checkout}=.\"")
set(CMAKE_ASM_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
# What the source uses and the headers of glibc 2.17 lack.
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -DDF_1_PIE=0x08000000")
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--gc-sections)

# The rest of the toolchain's folder holds the libraries that CMake itself runs on.
set(CMAKE_FIND_ROOT_PATH "${GPUVET_RELEASE_TOOLCHAIN}/${triple}/sysroot")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
