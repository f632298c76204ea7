# SkelCL's interface, on the suite's harness.
add_executable(skelcl_tests containers_test.cpp devices_test.cpp distributions_test.cpp text_test.cpp
  map_test.cpp parts_test.cpp combining_test.cpp overlap_test.cpp programs_test.cpp ../support/scratch.cpp)
target_link_libraries(skelcl_tests PRIVATE skel_test_harness skel::skelcl)

function(skel_add_skelcl_run name device labels)
  add_test(NAME skelcl.${name} COMMAND skelcl_tests --gtest_brief=1 ${ARGN})
  set_tests_properties(skelcl.${name} PROPERTIES
    ENVIRONMENT SKEL_TEST_DEVICES=${device} LABELS "${labels}" TIMEOUT 1200 SKIP_RETURN_CODE 77)
endfunction()

skel_add_skelcl_run(cpu cpu ci)
skel_add_skelcl_run(cpux2 cpu*2 ci)
skel_add_skelcl_run(cuda cuda ci)
# PoCL takes about half a second to build a kernel.
skel_add_skelcl_run(opencl-core opencl ci --tests=core)
skel_add_skelcl_run(opencl-rest opencl slow --tests=rest)
