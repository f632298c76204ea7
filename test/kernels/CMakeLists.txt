# Users' own kernels, on the suite's harness.
add_executable(skel_kernel_tests
  ../support/scratch.cpp
  built_ins_test.cpp cuda_cpp_test.cpp programs_test.cpp work_groups_test.cpp work_items_test.cpp)
target_link_libraries(skel_kernel_tests PRIVATE skel_test_harness)
skel_add_device_runs(kernels skel_kernel_tests)
