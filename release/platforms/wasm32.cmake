# The web page's WebAssembly, with the Emscripten that scripts/web installs.
set(GPUVET_PLATFORM wasm32)
cmake_path(SET checkout NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
set(GPUVET_RELEASE_TOOLCHAIN "${checkout}.toolchain/${GPUVET_PLATFORM}")
file(GLOB emscripten "${GPUVET_RELEASE_TOOLCHAIN}/lib/emscripten-*")
set(GPUVET_RUNTIME_NOTICE "${emscripten}/LICENSE")
include("${emscripten}/cmake/Modules/Platform/Emscripten.cmake")

set(CMAKE_C_FLAGS_INIT "\"-ffile-prefix-map=${checkout}=\"")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -fwasm-exceptions")
# To link a trial program, Emscripten would first compile another variant of its C and C++ libraries.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
# Each trial takes seconds, so these are the answers to those of Abseil and Expat.
foreach(found ABSL_INTERNAL_AT_LEAST_CXX17 ABSL_INTERNAL_AT_LEAST_CXX20 CMAKE_HAVE_LIBC_PTHREAD FLAG_VISIBILITY
              FLAG_WIMPLICIT_FALLTHROUGH HAVE_DLFCN_H HAVE_FCNTL_H HAVE_GETENTROPY HAVE_INTTYPES_H HAVE_MEMORY_H
              HAVE_MMAP HAVE_OFF_T HAVE_STDINT_H HAVE_STDLIB_H HAVE_STRINGS_H HAVE_STRING_H HAVE_SYS_STAT_H
              HAVE_SYS_TYPES_H HAVE_UNISTD_H STDC_HEADERS _EXPAT_LIBM_FOUND)
  set(${found} 1)
endforeach()
foreach(absent FLAG_WSTRICT_ALIASING HAVE_ARC4RANDOM HAVE_ARC4RANDOM_BUF HAVE_GETPAGESIZE HAVE_GETRANDOM
               HAVE_SYSCALL_GETRANDOM _FLAG_DETECTION_UNUSABLE)
  set(${absent} "")
endforeach()
