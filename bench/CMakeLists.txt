find_package(CLI11 REQUIRED)

add_executable(skel-bench answers.cpp main.cpp measure.cpp workloads.cpp)
target_link_libraries(skel-bench PRIVATE skel::skel skel_settings CLI11::CLI11)

# Rows that are programs of their own.
foreach(row tasks reproducible functions kernels launch matmul types sweep programs)
  add_executable(skel-bench-${row} ${row}.cpp)
  target_link_libraries(skel-bench-${row} PRIVATE skel::skel skel_settings)
  add_dependencies(skel-bench skel-bench-${row})
endforeach()
target_sources(skel-bench-sweep PRIVATE sweep_point.cpp)
target_link_libraries(skel-bench-functions PRIVATE skel::skelcl)
target_link_libraries(skel-bench-kernels PRIVATE CLI11::CLI11)
target_include_directories(skel-bench-launch SYSTEM PRIVATE ${SKEL_OPENCL_INCLUDE_DIR})

if(SKEL_BUILD_EXAMPLES)
  add_executable(skel-bench-aot aot.cpp)
  target_link_libraries(skel-bench-aot PRIVATE kernels kernels-jit skel_settings)
  add_dependencies(skel-bench skel-bench-aot)
endif()

# start_up.py times the compiling of this.
add_library(skel_small_program OBJECT EXCLUDE_FROM_ALL small_program.cpp)
target_link_libraries(skel_small_program PRIVATE skel::skel)

# run_peers.py builds the peers on the machine that runs them. This target only shows one to clang-tidy.
add_library(skel_cpu_peers OBJECT EXCLUDE_FROM_ALL peers/cpu_peers.cpp)
target_compile_options(skel_cpu_peers PRIVATE -fopenmp)
