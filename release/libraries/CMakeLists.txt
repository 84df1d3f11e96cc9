# Builds the manifest's libraries from the archives in `sources`, with any toolchain file. The folder `prefix` gets
# include/, one static lib/libNAME.a for each LIBRARY of the manifest, and THIRD_PARTY_NOTICES.txt.
# cmake/dependencies.cmake runs this. The libraries' own projects are used where they have one, but only the targets
# named here are built.
cmake_minimum_required(VERSION 3.22)
project(gpuvet_libraries LANGUAGES C CXX)
include(ExternalProject)
include(../../cmake/read_manifest.cmake)

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_C_FLAGS_RELEASE "${optimization} -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "${optimization} -DNDEBUG")
# Abseil's types depend on the standard, so it has to be gpuvet's.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(BUILD_SHARED_LIBS OFF)
set(BUILD_TESTING OFF)
# Lets the variables below decide the options of projects that were written for an older CMake.
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)

# Unpacks each source into the folder NAME_DIR, and gathers the notices.
set(notices "${prefix}/THIRD_PARTY_NOTICES.txt")
file(WRITE "${notices}" "gpuvet's binaries include this software.\n")
function(add_notice title)
  string(REGEX REPLACE . = underline "${title}")
  file(APPEND "${notices}" "\n\n${title}\n${underline}\n")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    file(APPEND "${notices}" "\n${text}")
  endforeach()
endfunction()
foreach(name IN LISTS dependencies)
  cmake_path(GET ${name}_SOURCE FILENAME file_name)
  file(ARCHIVE_EXTRACT INPUT "${sources}/${file_name}" DESTINATION "${PROJECT_BINARY_DIR}/unpacked/${name}")
  file(GLOB ${name}_DIR "${PROJECT_BINARY_DIR}/unpacked/${name}/*")
  list(TRANSFORM ${name}_NOTICE PREPEND "${${name}_DIR}/")
  add_notice("${name} ${${name}_VERSION} (${${name}_LICENCE})" ${${name}_NOTICE})
endforeach()
if(GPUVET_RUNTIME_NOTICE)
  add_notice("The compiler's runtime libraries" "${GPUVET_RUNTIME_NOTICE}")
endif()

function(add_headers)
  file(COPY ${ARGN} DESTINATION "${prefix}/include" FILES_MATCHING PATTERN *.h PATTERN *.hpp PATTERN *.in[cl])
endfunction()

# Builds `target` as the library that the manifest gives for `name`.
function(add_archive name target)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL OFF OUTPUT_NAME ${${name}_LIBRARY} PREFIX lib
                                             RELEASE_POSTFIX "" ARCHIVE_OUTPUT_DIRECTORY "${prefix}/lib")
endfunction()

add_headers("${cli11_DIR}/include/CLI" "${fmt_DIR}/include/fmt" "${nlohmann_json_DIR}/include/nlohmann"
            "${tomlplusplus_DIR}/include/toml++" "${utfcpp_DIR}/source/")

# Sets `result` to the source files of some of Abseil's targets, and of all that those link.
function(abseil_sources result)
  set(parts ${ARGN})
  # RE2 lists these for its tests, or gets them through a header, but calls nothing in them.
  set(seen absl::flags absl::cord)
  while(parts)
    list(POP_FRONT parts part)
    if(part IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${part})
    foreach(property SOURCES SOURCE_DIR INTERFACE_LINK_LIBRARIES)
      get_target_property(${property} ${part} ${property})
    endforeach()
    list(FILTER SOURCES INCLUDE REGEX "[.]cc$")
    list(TRANSFORM SOURCES PREPEND "${SOURCE_DIR}/")
    list(APPEND files ${SOURCES})
    string(REGEX MATCHALL "absl::[a-z0-9_]+" linked "${INTERFACE_LINK_LIBRARIES}")
    list(APPEND parts ${linked})
  endwhile()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# RE2 and the part of Abseil that it needs make one archive. Their own projects only supply the lists of files.
set(ABSL_PROPAGATE_CXX_STD ON)
set(ABSL_ENABLE_INSTALL ON)
add_subdirectory("${abseil_DIR}" abseil EXCLUDE_FROM_ALL)
add_subdirectory("${re2_DIR}" re2 EXCLUDE_FROM_ALL)
get_target_property(abseil_parts re2 LINK_LIBRARIES)
list(FILTER abseil_parts INCLUDE REGEX ^absl::)
abseil_sources(abseil_files ${abseil_parts})
if(WIN32)
  list(APPEND abseil_files "${abseil_DIR}/absl/time/internal/cctz/src/time_zone_name_win.cc")
  # Or it would import dbghelp.dll, for stack traces that are never printed.
  file(COPY_FILE "${abseil_DIR}/absl/debugging/symbolize_unimplemented.inc"
                 "${abseil_DIR}/absl/debugging/symbolize_win32.inc")
endif()
get_target_property(re2_files re2 SOURCES)
list(FILTER re2_files EXCLUDE REGEX "prefilter|filtered")
list(TRANSFORM re2_files PREPEND "${re2_DIR}/")
add_library(re2_with_abseil STATIC ${re2_files} ${abseil_files})
target_include_directories(re2_with_abseil PRIVATE "${re2_DIR}" "${abseil_DIR}")
target_compile_definitions(re2_with_abseil PRIVATE NOMINMAX)
# Compiled one by one, these files take minutes, mostly to read the same headers. So they are compiled in a few units,
# and the files that reuse another's private names are kept apart from it.
set_target_properties(re2_with_abseil PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
list(FILTER re2_files EXCLUDE REGEX "/[dn]fa[.]cc$")
set_source_files_properties(${re2_files} PROPERTIES UNITY_GROUP re2)
set_source_files_properties(${abseil_files} PROPERTIES UNITY_GROUP abseil)
list(FILTER abseil_files INCLUDE REGEX "/(charconv_parse|format|time_zone_(name_win|posix)|utf8_for_code_point|vlog_config)[.]cc$")
set_source_files_properties(${abseil_files} PROPERTIES UNITY_GROUP abseil_apart)
add_archive(re2 re2_with_abseil)
add_headers("${re2_DIR}/re2" "${abseil_DIR}/absl")

foreach(part TOOLS EXAMPLES TESTS DOCS PKGCONFIG)
  set(EXPAT_BUILD_${part} OFF)
endforeach()
add_subdirectory("${expat_DIR}/expat" expat EXCLUDE_FROM_ALL)
add_archive(expat expat)
add_headers("${expat_DIR}/expat/lib/expat.h" "${expat_DIR}/expat/lib/expat_external.h")

add_subdirectory("${libyaml_DIR}" libyaml EXCLUDE_FROM_ALL)
add_archive(libyaml yaml)
add_headers("${libyaml_DIR}/include/yaml.h")

# All that this file wants from libmd's config.h is the byte order.
set(big_endian "")
if(CMAKE_C_BYTE_ORDER STREQUAL BIG_ENDIAN)
  set(big_endian "#define WORDS_BIGENDIAN 1")
endif()
file(WRITE "${libmd_DIR}/include/config.h" "${big_endian}\n")
add_library(libmd STATIC "${libmd_DIR}/src/sha2.c")
target_include_directories(libmd PRIVATE "${libmd_DIR}/include")
add_archive(libmd libmd)
add_headers("${libmd_DIR}/include/sha2.h")

if(EMSCRIPTEN)
  # Or Abseil would take stack traces through JavaScript.
  target_compile_definitions(re2_with_abseil PRIVATE STANDALONE_WASM)
  # The rest are the manifest's `archive_libraries`.
  return()
endif()

foreach(part SHARED PROGRAMS DICTBUILDER)
  set(ZSTD_BUILD_${part} OFF)
endforeach()
set(ZSTD_LEGACY_SUPPORT OFF)
set(ZSTD_MULTITHREAD_SUPPORT OFF)
add_subdirectory("${zstd_DIR}/build/cmake" zstd EXCLUDE_FROM_ALL)
add_archive(zstd libzstd_static)
add_headers("${zstd_DIR}/lib/zstd.h" "${zstd_DIR}/lib/zstd_errors.h")

foreach(part NLS DOC TOOL_XZ TOOL_XZDEC TOOL_LZMADEC TOOL_LZMAINFO)
  set(XZ_${part} OFF)
endforeach()
set(XZ_THREADS no CACHE STRING "")
set(XZ_SANDBOX no CACHE STRING "")
add_subdirectory("${xz_DIR}" xz EXCLUDE_FROM_ALL)
add_archive(xz liblzma)
add_headers("${xz_DIR}/src/liblzma/api/")

set(bzip2_files blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
list(TRANSFORM bzip2_files PREPEND "${bzip2_DIR}/")
add_library(bzip2 STATIC ${bzip2_files})
add_archive(bzip2 bzip2)
add_headers("${bzip2_DIR}/bzlib.h")

set(ZLIB_BUILD_SHARED OFF)
set(ZLIB_BUILD_TESTING OFF)
set(ZLIB_INSTALL OFF)
# Debian leaves this file out, and zlib's project reads it.
file(TOUCH "${zlib_DIR}/contrib/CMakeLists.txt")
add_subdirectory("${zlib_DIR}" zlib EXCLUDE_FROM_ALL)
add_archive(zlib zlibstatic)
add_headers("${zlib_DIR}/zlib.h" "${PROJECT_BINARY_DIR}/zlib/zconf.h")

# squashfuse's own build needs Autoconf and FUSE, and its reader needs neither.
if(squashfuse IN_LIST dependencies)
  file(WRITE "${squashfuse_DIR}/config.h" "")
  foreach(feature ASM_BYTEORDER_H LINUX_TYPES_LE16 LZMA_H ZLIB_H ZSTD_H)
    file(APPEND "${squashfuse_DIR}/config.h" "#define HAVE_${feature} 1\n")
  endforeach()
  # It would have sed write a byte swap for each structure. On a little-endian processor, those do nothing.
  if(NOT CMAKE_C_BYTE_ORDER STREQUAL "LITTLE_ENDIAN")
    message(FATAL_ERROR "This recipe for squashfuse needs a little-endian processor.")
  endif()
  file(STRINGS "${squashfuse_DIR}/squashfs_fs.h" swaps REGEX "^struct squashfs_")
  list(TRANSFORM swaps REPLACE "^struct squashfs_([a-z_]+).*" "static inline void sqfs_swapin_\\1(void *unused) {}")
  list(JOIN swaps "\n" swaps)
  file(WRITE "${squashfuse_DIR}/swap.h.inc" "${swaps}\n")
  file(WRITE "${squashfuse_DIR}/swap.c.inc" "")
  set(squashfuse_files cache.c decompress.c dir.c file.c fs.c nonstd-pread.c nonstd-stat.c swap.c table.c xattr.c)
  list(TRANSFORM squashfuse_files PREPEND "${squashfuse_DIR}/")
  add_library(squashfuse STATIC ${squashfuse_files})
  target_include_directories(squashfuse PRIVATE "${prefix}/include")
  add_archive(squashfuse squashfuse)
  file(GLOB squashfuse_headers "${squashfuse_DIR}/*.h")
  file(COPY ${squashfuse_headers} DESTINATION "${prefix}/include/squashfuse")
endif()

# Builds a library whose project looks for zlib and others, and so can be configured only after they have been built.
# It turns off the options in OFF, and passes ARGS to CMake.
function(add_later_project name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "DEPENDS;OFF;ARGS")
  list(TRANSFORM given_OFF REPLACE .+ "-D\\0=OFF")
  ExternalProject_Add(${name}
    PREFIX "${PROJECT_BINARY_DIR}/${name}"
    SOURCE_DIR "${${name}_DIR}"
    DEPENDS zlibstatic ${given_DEPENDS}
    CMAKE_ARGS "-DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE}" "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
               -DCMAKE_BUILD_TYPE=Release "-DCMAKE_C_FLAGS_RELEASE=${CMAKE_C_FLAGS_RELEASE}"
               -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF
               "-DCMAKE_INSTALL_PREFIX=${prefix}" -DCMAKE_INSTALL_LIBDIR=lib
               "-DZLIB_INCLUDE_DIR=${prefix}/include" -DZLIB_LIBRARY=$<TARGET_FILE:zlibstatic>
               ${given_OFF} ${given_ARGS})
endfunction()

add_later_project(libzip
  OFF BUILD_DOC BUILD_EXAMPLES BUILD_OSSFUZZ BUILD_REGRESS BUILD_TOOLS ENABLE_BZIP2 ENABLE_COMMONCRYPTO ENABLE_GNUTLS
      ENABLE_LZMA ENABLE_MBEDTLS ENABLE_OPENSSL ENABLE_WINDOWS_CRYPTO ENABLE_ZSTD)

if(WIN32)
  # libarchive's own project would take minutes to test MinGW's headers and to build what gpuvet never calls.
  set(config "#define __LIBARCHIVE_CONFIG_H_INCLUDED 1\n#define SIZEOF_WCHAR_T 2\n")
  foreach(type gid_t id_t uid_t)
    string(APPEND config "#define ${type} short\n")
  endforeach()
  foreach(feature BZLIB_H CTYPE_H DECL_INT32_MAX DECL_INT32_MIN DECL_INT64_MAX DECL_INT64_MIN DECL_INTMAX_MAX
                  DECL_INTMAX_MIN DECL_SIZE_MAX DECL_SSIZE_MAX DECL_UINT32_MAX DECL_UINT64_MAX DECL_UINTMAX_MAX EILSEQ
                  ERRNO_H FCNTL_H INTTYPES_H IO_H LIBBZ2 LIBLZMA LIBZ LIBZSTD LIMITS_H LOCALE_H LZMA_H MBRTOWC MEMMOVE
                  SETLOCALE STDINT_H STDIO_H STDLIB_H STRING_H SYS_STAT_H SYS_TYPES_H TIME_H UNISTD_H WCHAR_H WCRTOMB
                  WCSCPY WCSLEN WMEMCMP WMEMCPY WMEMMOVE ZLIB_H ZSTD_H)
    string(APPEND config "#define HAVE_${feature} 1\n")
  endforeach()
  file(WRITE "${libarchive_DIR}/libarchive/config.h" "${config}")
  set(archive_files acl check_magic entry entry_sparse entry_xattr read read_support_filter_bzip2
                    read_support_filter_gzip read_support_filter_xz read_support_filter_zstd read_support_format_tar
                    random string string_sprintf time util virtual windows)
  list(TRANSFORM archive_files REPLACE .+ "${libarchive_DIR}/libarchive/archive_\\0.c")
  add_library(tar_reader STATIC ${archive_files})
  target_include_directories(tar_reader PRIVATE "${prefix}/include")
  target_compile_definitions(tar_reader PRIVATE HAVE_CONFIG_H LIBARCHIVE_STATIC LZMA_API_STATIC)
  add_archive(libarchive tar_reader)
  add_headers("${libarchive_DIR}/libarchive/archive.h" "${libarchive_DIR}/libarchive/archive_entry.h")
else()
  add_later_project(libarchive
    DEPENDS libzstd_static liblzma bzip2
    OFF ENABLE_ACL ENABLE_CAT ENABLE_CNG ENABLE_CPIO ENABLE_EXPAT ENABLE_LIBB2 ENABLE_LIBXML2 ENABLE_LZ4 ENABLE_OPENSSL
        ENABLE_PCRE2POSIX ENABLE_PCREPOSIX ENABLE_TAR ENABLE_TEST ENABLE_UNZIP ENABLE_WIN32_XMLLITE ENABLE_XATTR
    ARGS "-DZSTD_INCLUDE_DIR=${prefix}/include" -DZSTD_LIBRARY=$<TARGET_FILE:libzstd_static>
         "-DLIBLZMA_INCLUDE_DIR=${prefix}/include" -DLIBLZMA_LIBRARY=$<TARGET_FILE:liblzma>
         "-DBZIP2_INCLUDE_DIR=${prefix}/include" -DBZIP2_LIBRARIES=$<TARGET_FILE:bzip2>)
endif()
