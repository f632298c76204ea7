# run.sh builds these with Clang and libFuzzer. This target only shows them to clang-tidy.
add_library(skel_parser_fuzzers OBJECT EXCLUDE_FROM_ALL
  cache_entry.cpp device_text.cpp harness.cpp npy.cpp plan.cpp scheduler.cpp)
target_link_libraries(skel_parser_fuzzers PRIVATE skel_settings)
