set(source SOURCES kernels.cpp INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR})
skel_add_library(kernels ${source} TARGETS cpu cuda:sm_90 opencl)
skel_add_library(kernels-jit ${source} EMBED)

add_executable(aot main.cpp)
add_executable(aot-from-c from_c.c)
add_executable(aot-with-jit with_jit.cpp)
target_link_libraries(aot PRIVATE kernels skel_settings)
target_link_libraries(aot-from-c PRIVATE kernels)
target_link_libraries(aot-with-jit PRIVATE kernels-jit skel_settings)

# The same object as a shared library, for from_python.py.
add_library(kernels-shared MODULE ${CMAKE_CURRENT_BINARY_DIR}/kernels.skelc/kernels.o)
add_dependencies(kernels-shared kernels)
target_link_libraries(kernels-shared PRIVATE skel::runtime m)
set_target_properties(kernels-shared PROPERTIES
  LINKER_LANGUAGE CXX OUTPUT_NAME kernels LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
