set(GPUVET_PLATFORM windows-x86_64)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(triple x86_64-w64-mingw32)
# A folder that is compiled as one unit has more sections than a usual object file can hold.
set(platform_flags "-Wa,-mbig-obj -D_WIN32_WINNT=0x0A00")
include("${CMAKE_CURRENT_LIST_DIR}/../toolchain.cmake")
set(CMAKE_RC_COMPILER "${GPUVET_RELEASE_TOOLCHAIN}/bin/${triple}-windres")
