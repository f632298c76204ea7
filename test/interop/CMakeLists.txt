find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(skel_interop_tests adapters_test.cpp dlpack_test.cpp streams_test.cpp strided_test.cpp)
target_include_directories(skel_interop_tests SYSTEM PRIVATE ${SKEL_OPENCL_INCLUDE_DIR})
target_link_libraries(skel_interop_tests PRIVATE skel_test_harness Eigen3::Eigen)
skel_add_device_runs(interop skel_interop_tests)
add_test(NAME interop.group COMMAND skel_interop_tests --gtest_brief=1)
set_tests_properties(interop.group PROPERTIES ENVIRONMENT SKEL_TEST_DEVICES=cpu*3 LABELS ci)
