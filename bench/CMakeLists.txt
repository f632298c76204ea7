find_package(CLI11 REQUIRED)

add_executable(skel-bench answers.cpp main.cpp measure.cpp workloads.cpp)
target_link_libraries(skel-bench PRIVATE skel::skel skel_settings CLI11::CLI11)

add_executable(skel-bench-tasks tasks.cpp)
target_link_libraries(skel-bench-tasks PRIVATE skel::skel skel_settings)
add_dependencies(skel-bench skel-bench-tasks)

add_executable(skel-bench-reproducible reproducible.cpp)
target_link_libraries(skel-bench-reproducible PRIVATE skel::skel skel_settings)
add_dependencies(skel-bench skel-bench-reproducible)

add_executable(skel-bench-functions functions.cpp)
target_link_libraries(skel-bench-functions PRIVATE skel::skel skel_settings)
add_dependencies(skel-bench skel-bench-functions)

# run_peers.py builds the peers on the machine that runs them. This target only shows one to clang-tidy.
add_library(skel_cpu_peers OBJECT EXCLUDE_FROM_ALL peers/cpu_peers.cpp)
target_compile_options(skel_cpu_peers PRIVATE -fopenmp)
