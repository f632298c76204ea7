add_library(skel_test_harness OBJECT checks.cpp main.cpp own_cache.cpp)
target_link_libraries(skel_test_harness PUBLIC skel::skel skel_settings GTest::gtest)
# The work is in the kernels, so optimising the tests would only slow the build.
target_compile_options(skel_test_harness PUBLIC -O0)

# The one suite that runs on every device. Other folders add their files with target_sources.
add_executable(skel_tests)
target_link_libraries(skel_tests PRIVATE skel_test_harness)

# Runs a share of the suite on one device in one process, since opening a device takes longer than most tests.
function(skel_add_suite_run name device labels shards)
  math(EXPR last_shard "${shards} - 1")
  foreach(shard RANGE ${last_shard})
    add_test(NAME suite.${name}.${shard} COMMAND skel_tests --gtest_brief=1 ${ARGN})
    set_tests_properties(suite.${name}.${shard} PROPERTIES
      ENVIRONMENT "SKEL_TEST_DEVICES=${device};GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${shard}"
      LABELS "${labels}" SKIP_RETURN_CODE 77 TIMEOUT 3600)
  endforeach()
endfunction()

skel_add_suite_run(cpu cpu ci 2)
skel_add_suite_run(reference reference ci 1)
skel_add_suite_run(cuda cuda ci 1)
# PoCL takes about half a second to build a kernel.
skel_add_suite_run(opencl-core opencl ci 2 --tests=core)
skel_add_suite_run(opencl-rest opencl slow 2 --tests=rest)

# CI takes a share of the suite to each kind of group.
skel_add_suite_run(group-core cpu*3 ci 1 --tests=core)
skel_add_suite_run(group-rest cpu*3 slow 2 --tests=rest)
set(mixed_group cpu,opencl:0,opencl:1)
skel_add_suite_run(mixed-core ${mixed_group} ci 1
  --gtest_filter=Groups.ASum*:Groups.ARadius*:Groups.Parts*:Groups.AnError*)
skel_add_suite_run(mixed ${mixed_group} slow 4)
get_directory_property(mixed_runs TESTS)
list(FILTER mixed_runs INCLUDE REGEX mixed)
set_property(TEST ${mixed_runs} APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread")

# Runs another program of tests on this harness, on each kind of device.
function(skel_add_device_runs prefix program)
  function(skel_add_device_run name device labels)
    add_test(NAME ${prefix}.${name} COMMAND ${program} --gtest_brief=1 ${ARGN})
    set_tests_properties(${prefix}.${name} PROPERTIES
      ENVIRONMENT SKEL_TEST_DEVICES=${device} LABELS "${labels}" SKIP_RETURN_CODE 77 TIMEOUT 900)
  endfunction()
  skel_add_device_run(cpu cpu ci)
  skel_add_device_run(reference reference ci --tests=core)
  skel_add_device_run(cuda cuda ci)
  skel_add_device_run(opencl-core opencl ci --tests=core)
  skel_add_device_run(opencl-rest opencl slow --tests=rest)
endfunction()
