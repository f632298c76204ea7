add_library(skel_random STATIC
  array_operations.cpp expression.cpp inputs.cpp irregular_operations.cpp listing.cpp mode_operations.cpp
  opencl_calls.cpp pieces.cpp program.cpp random.cpp reducing_operations.cpp replay.cpp results.cpp run.cpp
  script.cpp shrink.cpp skeleton_operations.cpp trial.cpp venue.cpp)
target_link_libraries(skel_random PUBLIC skel::skel skel_settings)
target_compile_options(skel_random PUBLIC -O0)
# It makes every element of every input.
set_source_files_properties(random.cpp PROPERTIES COMPILE_OPTIONS -O2)

target_sources(skel_tests PRIVATE random_test.cpp)
target_link_libraries(skel_tests PRIVATE skel_random)

add_subdirectory(fuzz)
