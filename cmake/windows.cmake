# What gpuvet.exe needs beyond its source. It imports only DLLs that are part of Windows 10.

# The stack is as large as on Linux, which the limits on nested input assume.
target_link_options(gpuvet PRIVATE -static LINKER:--stack,8388608,--no-insert-timestamp)
target_link_libraries(gpuvet PRIVATE bcrypt)

enable_language(RC)
configure_file(cmake/gpuvet.rc.in gpuvet.rc @ONLY)
target_sources(gpuvet PRIVATE "${PROJECT_BINARY_DIR}/gpuvet.rc")

# It reads Linux's files too, and MinGW has no elf.h. The host's is only constants and structures.
find_file(GPUVET_ELF_HEADER elf.h HINTS "${GPUVET_RELEASE_TOOLCHAIN}/x86_64-conda-linux-gnu/sysroot/usr/include"
          PATHS /usr/include REQUIRED NO_CMAKE_FIND_ROOT_PATH)
file(READ "${GPUVET_ELF_HEADER}" elf_header)
string(REGEX REPLACE "#include <features.h>|__(BEGIN|END)_DECLS" "" elf_header "${elf_header}")
file(CONFIGURE OUTPUT from_linux/elf.h CONTENT "${elf_header}" @ONLY)
target_include_directories(gpuvet_headers SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/from_linux")
