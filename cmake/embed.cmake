# Makes embedded_data.cc from data/, with a tool that has to run on the machine of the build.
set(GPUVET_EMBED "" CACHE FILEPATH "The gpuvet_embed of another build of this source, to save compiling it again")
if(GPUVET_EMBED)
  set(embed "${GPUVET_EMBED}")
elseif(CMAKE_CROSSCOMPILING)
  # The libraries are built for the target, but the tool needs only their headers.
  set(embed "${PROJECT_BINARY_DIR}/gpuvet_embed")
  set(embed_sources embed/main.cc util/document.cc util/format.cc util/toml.cc)
  list(TRANSFORM embed_sources PREPEND "${PROJECT_SOURCE_DIR}/src/")
  find_program(GPUVET_HOST_COMPILER c++ REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  add_custom_command(
    OUTPUT "${embed}"
    COMMAND "${GPUVET_HOST_COMPILER}" -std=c++20 -static-libstdc++ -static-libgcc -I "${PROJECT_SOURCE_DIR}/src"
            -isystem "${library_prefix}/include" ${embed_sources} -o "${embed}"
    DEPENDS ${embed_sources} src/util/data_file.h src/util/document.h
    VERBATIM)
else()
  set(embed gpuvet_embed)
  add_parts(embed_data OBJECT embed)
  add_executable(gpuvet_embed)
  target_link_libraries(gpuvet_embed PRIVATE embed_data gpuvet_util ${static_dependencies})
  target_link_options(gpuvet_embed PRIVATE -static-libstdc++ -static-libgcc)
endif()

file(GLOB_RECURSE data_files CONFIGURE_DEPENDS data/*.toml data/*.py data/*.css)
add_custom_command(
  OUTPUT embedded_data.cc
  COMMAND ${embed} "${PROJECT_BINARY_DIR}/embedded_data.cc" "${PROJECT_SOURCE_DIR}/data" ${data_files}
  DEPENDS ${embed} ${data_files}
  VERBATIM)
