cmake_minimum_required(VERSION 3.16)
project(gpuvet_examples LANGUAGES C CXX)

if(NOT TARGET gpuvet::gpuvet)
  find_package(gpuvet REQUIRED)
endif()

add_executable(startup_check startup_check.c)
add_executable(guarded_layers guarded_layers.cc)
target_compile_features(guarded_layers PRIVATE cxx_std_17)
foreach(example startup_check guarded_layers)
  target_link_libraries(${example} PRIVATE gpuvet::gpuvet ${CMAKE_DL_LIBS})
endforeach()
