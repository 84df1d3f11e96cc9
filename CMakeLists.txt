cmake_minimum_required(VERSION 3.22)
project(gpuvet VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(GPUVET_TESTS "Build the tests" OFF)
# -Wrestrict misfires on std::string in GCC 12.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

include(cmake/dependencies.cmake)

file(GLOB_RECURSE data_files CONFIGURE_DEPENDS data/*)
add_custom_command(
  OUTPUT embedded_data.cc
  COMMAND "${CMAKE_COMMAND}" "-DDATA=${PROJECT_SOURCE_DIR}/data" -DOUTPUT=embedded_data.cc
          -P "${PROJECT_SOURCE_DIR}/cmake/embed_data.cmake"
  DEPENDS ${data_files} cmake/embed_data.cmake
  VERBATIM)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cc)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cc)
list(REMOVE_ITEM core_sources ${cli_sources})
add_library(gpuvet_core STATIC ${core_sources} embedded_data.cc)
target_include_directories(gpuvet_core PUBLIC src)
target_link_libraries(gpuvet_core PUBLIC gpuvet_dependencies)

add_executable(gpuvet ${cli_sources})
target_compile_definitions(gpuvet PRIVATE GPUVET_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpuvet PRIVATE gpuvet_core)
# gpuvet has to start where LD_LIBRARY_PATH holds an old libstdc++: that is one of the faults it diagnoses.
target_link_options(gpuvet PRIVATE -static-libstdc++ -static-libgcc)
install(TARGETS gpuvet)

if(GPUVET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
