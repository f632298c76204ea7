find_package(CLI11 REQUIRED)

add_executable(skel-widen tool.cpp)
target_link_libraries(skel-widen PRIVATE skel_settings skel_widen skel_llvm CLI11::CLI11)

add_executable(skel_widen_tests harness.cpp random_kernel.cpp widen_test.cpp)
target_link_libraries(skel_widen_tests PRIVATE skel_settings skel_widen skel_llvm GTest::gtest_main)
add_test(NAME widen COMMAND skel_widen_tests)
set_tests_properties(widen PROPERTIES LABELS ci)

# The time goes into LLVM, not into these files.
target_compile_options(skel-widen PRIVATE -O0)
target_compile_options(skel_widen_tests PRIVATE -O0)
