add_executable(gpuvet_fuzz main.cc targets.cc)
target_link_libraries(gpuvet_fuzz PRIVATE gpuvet_core ${static_dependencies})
target_link_options(gpuvet_fuzz PRIVATE -fsanitize=fuzzer)
target_compile_options(gpuvet_util PRIVATE "-fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/not_traced.txt")
