target_sources(skel_tests PRIVATE
  compare.cpp expression.cpp operations.cpp program.cpp random.cpp random_test.cpp run.cpp script.cpp)
# It makes every element of every input.
set_source_files_properties(random.cpp TARGET_DIRECTORY skel_tests PROPERTIES COMPILE_OPTIONS -O2)
