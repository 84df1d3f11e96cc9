# The web page: the core as WebAssembly, and the static site around it in the build's folder `site`.

# src/web/no_archives.cc takes the place of these.
set_source_files_properties(src/files/archive.cc src/files/tar_entries.cc src/files/zip.cc src/image/decoder.cc
                            PROPERTIES HEADER_FILE_ONLY ON)
# The page has no use for these commands. The linker would drop them, but they take time to compile.
file(GLOB unused src/audit/*.cc src/fit/*.cc src/commands/*.cc src/render/*.cc)
list(FILTER unused INCLUDE REGEX "/src/(audit/|fit/|(commands|render)/(affinity|audit|comparison|fit|matrix|sarif))")
set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
add_parts(gpuvet_web OBJECT web)
foreach(target gpuvet_util gpuvet_data gpuvet_core gpuvet_web)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  # Sizes of files have 64 bits and size_t has 32 here, but each file of the page is in memory.
  target_compile_options(${target} PRIVATE -Wno-shorten-64-to-32 -Wno-c++11-narrowing -Wno-unused-command-line-argument)
  # This Clang also warns of the captures `[x = x]`, which Clang 14 needs for a structured binding.
  target_compile_options(${target} PRIVATE -Wno-shadow)
  # Most of the download is this code, and most of the time goes to RE2, which keeps GPUVET_OPTIMIZATION.
  if(GPUVET_OPTIMIZATION STREQUAL -Os)
    target_compile_options(${target} PRIVATE -Oz)
  endif()
endforeach()

set(site "${PROJECT_BINARY_DIR}/site")
add_executable(core)
target_link_libraries(core PRIVATE gpuvet_web gpuvet_core ${static_dependencies})
set_target_properties(core PROPERTIES SUFFIX .js RUNTIME_OUTPUT_DIRECTORY "${site}")
# The stack is as large as on Linux, which the limits on nested input assume. Without ASSERTIONS and the AUTO libraries,
# Emscripten has fewer of its own libraries to compile. Above -O1 it would call its own Binaryen, which is too old.
target_link_options(core PRIVATE -O1 -g0 LINKER:--compress-relocations,--strip-debug --no-entry
                                 -sEXPORT_ES6 -sENVIRONMENT=web,worker -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0
                                 -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sASSERTIONS=0 -sAUTO_JS_LIBRARIES=0
                                 -sAUTO_NATIVE_LIBRARIES=0 -sINCOMING_MODULE_JS_API=wasmBinary
                                 -sEXPORTED_FUNCTIONS=_new_file,_answer
                                 -sEXPORTED_RUNTIME_METHODS=ccall,HEAPU8)

if(GPUVET_OPTIMIZATION STREQUAL -Os)
  add_custom_command(TARGET core POST_BUILD
    COMMAND "${PROJECT_SOURCE_DIR}/.toolchain/binaryen/bin/wasm-opt" -Oz "${site}/core.wasm" -o "${site}/core.wasm"
    VERBATIM)
  # In bytes, with gzip. The build fails above it.
  set(largest_download 1500000)
endif()

add_custom_target(site ALL
  COMMAND "${GPUVET_RELEASE_TOOLCHAIN}/bin/node" "${PROJECT_SOURCE_DIR}/web/write_site.js" "${site}"
          "${library_prefix}/THIRD_PARTY_NOTICES.txt" ${largest_download}
  DEPENDS core
  VERBATIM)
