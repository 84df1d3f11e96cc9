# Sets `dependencies` to the names in the manifest, and a variable such as `zlib_VERSION` for each of their fields.
macro(dependency name)
  cmake_parse_arguments(${name} "POSIX_ONLY;WINDOWS_ONLY" "VERSION;LICENCE;SOURCE;SHA256;HEADER;LIBRARY"
                        "NOTICE;APT;CONDA" ${ARGN})
  if((WIN32 AND NOT ${name}_POSIX_ONLY) OR (NOT WIN32 AND NOT ${name}_WINDOWS_ONLY))
    list(APPEND dependencies ${name})
  endif()
endmacro()

set(dependencies)
include("${CMAKE_CURRENT_LIST_DIR}/manifest.cmake")
if(EMSCRIPTEN)
  list(REMOVE_ITEM dependencies ${archive_libraries})
endif()
