target_sources(skel_tests PRIVATE
  array_operations.cpp compare.cpp expression.cpp irregular_operations.cpp pieces.cpp program.cpp random.cpp
  opencl_calls.cpp random_test.cpp reducing_operations.cpp run.cpp script.cpp skeleton_operations.cpp)
# It makes every element of every input.
set_source_files_properties(random.cpp TARGET_DIRECTORY skel_tests PROPERTIES COMPILE_OPTIONS -O2)
