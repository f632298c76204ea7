# The runtime's public interface, on the suite's harness.
add_executable(skel_scenarios
  ../support/scratch.cpp
  scenario.cpp buffer_scenarios.cpp kernel_scenarios.cpp task_scenarios.cpp process.cpp process_scenarios.cpp
  arguments_test.cpp arrays_test.cpp tasks_test.cpp)
target_link_libraries(skel_scenarios PRIVATE skel_test_harness)

# As in a bundle, the programs that it starts are in ../bin.
add_subdirectory(peer)
add_dependencies(skel_scenarios skel-test-peer skel-sched)
set_target_properties(skel_scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)

# Runs on each of these devices that is present, and says which are not.
function(skel_add_scenario name filter)
  add_test(NAME ${name} COMMAND skel_scenarios --gtest_brief=1 --gtest_filter=Absent.*:${filter})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "SKEL_TEST_DEVICES=cpu opencl cuda" LABELS ci TIMEOUT 600
    FAIL_REGULAR_EXPRESSION "PASSED  \\] 0 tests")
endfunction()

foreach(number 01 02 03 04 05 06 07 08 09 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24)
  skel_add_scenario(Scenario${number} Scenario${number}.*)
endforeach()
skel_add_scenario(runtime.interface *-Scenario*)
