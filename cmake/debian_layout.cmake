# Run by CPack on the staged files. Below /usr, Debian's zsh looks in a folder of another name.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
  file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
  file(RENAME "${share}/doc/gpuvet/LICENSE" "${share}/doc/gpuvet/copyright")
endif()
