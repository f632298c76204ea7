add_executable(skel_runtime_tests
  ../support/own_cache.cpp cache_folder_test.cpp
  copy_test.cpp device_test.cpp float_environment_test.cpp formula_test.cpp group_test.cpp
  placement_test.cpp plan_test.cpp pool_test.cpp thread_pool_test.cpp)
target_link_libraries(skel_runtime_tests PRIVATE skel::runtime skel_settings GTest::gtest_main)
target_compile_options(skel_runtime_tests PRIVATE -O0)

add_test(NAME runtime COMMAND skel_runtime_tests --gtest_brief=1)
set_tests_properties(runtime PROPERTIES LABELS ci TIMEOUT 600)
