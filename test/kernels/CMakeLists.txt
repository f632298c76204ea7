# Users' own kernels, on the suite's harness.
add_executable(skel_kernel_tests
  ../support/scratch.cpp
  built_ins_test.cpp cuda_cpp_test.cpp programs_test.cpp work_groups_test.cpp work_items_test.cpp)
target_link_libraries(skel_kernel_tests PRIVATE skel_test_harness)

function(skel_add_kernel_run name device labels)
  add_test(NAME kernels.${name} COMMAND skel_kernel_tests --gtest_brief=1 ${ARGN})
  set_tests_properties(kernels.${name} PROPERTIES
    ENVIRONMENT SKEL_TEST_DEVICES=${device} LABELS "${labels}" SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

skel_add_kernel_run(cpu cpu "ci;full")
skel_add_kernel_run(reference reference "ci;full" --tests=core)
skel_add_kernel_run(cuda cuda "ci;full")
skel_add_kernel_run(opencl-core opencl "ci;full" --tests=core)
skel_add_kernel_run(opencl-rest opencl "full" --tests=rest)
