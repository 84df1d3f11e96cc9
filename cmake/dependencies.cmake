# Defines gpuvet_dependencies. Each library is used by one source file, and linked statically where an archive exists.
add_library(gpuvet_dependencies INTERFACE)

foreach(header CLI/CLI.hpp fmt/core.h nlohmann/json.hpp toml++/toml.h minizip/unzip.h expat.h re2/re2.h yaml.h)
  string(MAKE_C_IDENTIFIER "${header}" name)
  find_path(${name}_FOLDER "${header}" REQUIRED)
  target_include_directories(gpuvet_dependencies SYSTEM INTERFACE "${${name}_FOLDER}")
endforeach()

find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)
# Newer releases of RE2 also need Abseil.
list(REMOVE_ITEM RE2_LIBRARIES pthread)
foreach(name ${RE2_LIBRARIES} minizip z expat yaml)
  find_library(${name}_LIBRARY NAMES lib${name}.a ${name} NAMES_PER_DIR REQUIRED)
  target_link_libraries(gpuvet_dependencies INTERFACE "${${name}_LIBRARY}")
endforeach()

find_package(Threads REQUIRED)
target_link_libraries(gpuvet_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
