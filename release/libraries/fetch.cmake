# Downloads the manifest's sources into the folder `sources`, unless they are there already:
#   cmake -Dsources=FOLDER -P fetch.cmake
cmake_minimum_required(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/read_manifest.cmake")

set(mirror "$ENV{GPUVET_DEBIAN_MIRROR}")
set(apt_helper /usr/lib/apt/apt-helper)
if(NOT mirror AND EXISTS ${apt_helper})
  execute_process(COMMAND /usr/bin/apt-get indextargets --format "$(REPO_URI)" "Label: Debian" OUTPUT_VARIABLE mirrors)
  string(REGEX MATCH "^[^\n]+" mirror "${mirrors}")
  set(apt_mirror "${mirror}")
endif()
if(NOT mirror)
  set(mirror https://deb.debian.org/debian)
endif()
string(REGEX REPLACE "/$" "" mirror "${mirror}")

# Sets `problem` to the reason for a failure, or to nothing.
function(download url path)
  if(apt_mirror)
    # Only apt knows its proxy, its credentials and its own kinds of address, such as mirror+file.
    execute_process(COMMAND ${apt_helper} -qq download-file "${url}" "${path}" RESULT_VARIABLE status
                    ERROR_VARIABLE reason)
  else()
    file(DOWNLOAD "${url}" "${path}" STATUS result INACTIVITY_TIMEOUT 120 TLS_VERIFY ON)
    list(POP_FRONT result status reason)
  endif()
  set(problem "" PARENT_SCOPE)
  if(NOT status EQUAL 0)
    string(STRIP "${reason}" reason)
    set(problem "${reason}" PARENT_SCOPE)
  endif()
endfunction()

function(sha256_of path result)
  set(digest none)
  if(EXISTS "${path}")
    file(SHA256 "${path}" digest)
  endif()
  set(${result} ${digest} PARENT_SCOPE)
endfunction()

file(MAKE_DIRECTORY "${sources}")
foreach(name IN LISTS dependencies)
  cmake_path(GET ${name}_SOURCE FILENAME file_name)
  set(path "${sources}/${file_name}")
  sha256_of("${path}" digest)
  if(digest STREQUAL ${name}_SHA256)
    continue()
  endif()
  file(REMOVE "${path}")
  download("${mirror}/pool/main/${${name}_SOURCE}" "${path}")
  sha256_of("${path}" digest)
  if(NOT problem AND NOT digest STREQUAL ${name}_SHA256)
    set(problem "Its SHA-256 is ${digest}, but cmake/manifest.cmake has ${${name}_SHA256}.")
  endif()
  if(problem)
    file(REMOVE "${path}")
    message(FATAL_ERROR
      "Could not fetch ${file_name} from the Debian mirror.\n ${problem}\n"
      "Mirrors drop a file some time after Debian has replaced it, but Debian's snapshot archive keeps it. "
      "Set GPUVET_DEBIAN_MIRROR to that archive as it was on ${sources_date}, or to another mirror, or put the file "
      "into ${sources}. See docs/building.md.")
  endif()
endforeach()
