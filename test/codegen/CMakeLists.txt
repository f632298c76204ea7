add_executable(skel_codegen_tests arithmetic_test.cpp code_test.cpp cooperation_test.cpp harness.cpp
  kernel_test.cpp)
target_link_libraries(skel_codegen_tests PRIVATE skel::skel skel_settings GTest::gtest)
# The work is in the kernels, so optimising the tests would only slow the build.
target_compile_options(skel_codegen_tests PRIVATE -O0)

add_test(NAME codegen COMMAND skel_codegen_tests --gtest_brief=1)
set_tests_properties(codegen PROPERTIES LABELS ci TIMEOUT 1800)
