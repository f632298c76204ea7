# SkelCL's interface, on the suite's harness.
add_executable(skelcl_tests containers_test.cpp devices_test.cpp distributions_test.cpp text_test.cpp)
target_link_libraries(skelcl_tests PRIVATE skel_test_harness skel::skelcl)

foreach(device cpu opencl cpu*2 cuda)
  string(REPLACE * x label ${device})
  add_test(NAME skelcl.${label} COMMAND skelcl_tests --gtest_brief=1)
  set_tests_properties(skelcl.${label} PROPERTIES
    ENVIRONMENT SKEL_TEST_DEVICES=${device} LABELS "ci;full" TIMEOUT 600 SKIP_RETURN_CODE 77)
endforeach()
