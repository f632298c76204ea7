# What a build with SKEL_SANITIZER runs: the tests labelled "sanitized", whose programs skel_sanitized builds.
add_custom_target(skel_sanitized)
skel_add_header_set(skel_test_headers ${standard_headers} gtest/gtest.h)
target_link_libraries(skel_test_headers PRIVATE GTest::gtest)

function(skel_add_sanitized_run name device program)
  add_dependencies(skel_sanitized ${program})
  add_test(NAME ${SKEL_SANITIZER}.${name} COMMAND ${program} ${ARGN})
  # LLVM's inline code poisons its arenas where it is instrumented, and its archives do not undo that.
  set(environment SKEL_TEST_DEVICES=${device} GTEST_BRIEF=1 ASAN_OPTIONS=allow_user_poisoning=0:allocator_may_return_null=1
    UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1:allocator_may_return_null=1)
  set_tests_properties(${SKEL_SANITIZER}.${name} PROPERTIES ENVIRONMENT "${environment}" LABELS sanitized TIMEOUT 1800)
  if(NOT program STREQUAL skel-fuzz)
    # To share precompiled headers, a program must be compiled as a library is.
    set_target_properties(${program} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${program} PRIVATE -fPIC)
    target_precompile_headers(${program} REUSE_FROM skel_test_headers)
  endif()
endfunction()

if(SKEL_SANITIZER STREQUAL address)
  # Unoptimised, the tests of large arrays would take minutes.
  skel_add_sanitized_run(suite cpu skel_tests --tests=core --gtest_filter=-Random.*:Streaming.*:Groups.*:ScanShapes.*)
  skel_add_sanitized_run(group cpu*3 skel_tests --tests=core --gtest_filter=Groups.*)
  skel_add_sanitized_run(runtime cpu skel_runtime_tests)
  skel_add_sanitized_run(scenarios cpu skel_scenarios)
  skel_add_sanitized_run(fuzz cpu skel-fuzz --seeds 3000-3039 --kinds small,group,general --sizes 1 --jobs 1)
else()
  # The files that have threaded tests are a small part of the suite.
  add_executable(skel_thread_tests ../api/devices_test.cpp ../api/limits_test.cpp ../api/promises_test.cpp
    ../api/streaming_test.cpp ../scenarios/tasks_test.cpp ../scenarios/task_scenarios.cpp ../scenarios/scenario.cpp
    ../support/scratch.cpp)
  target_link_libraries(skel_thread_tests PRIVATE skel_test_harness)
  skel_add_sanitized_run(arrays cpu skel_thread_tests --gtest_filter=*Thread*:*Overwriting*-*ThreadCount*:*AChild*)
  skel_add_sanitized_run(group cpu*2 skel_thread_tests --gtest_filter=Lifetimes.Threads*)
  skel_add_sanitized_run(tasks cpu skel_thread_tests --gtest_filter=Tasks.*:Scenario*-*Fork*)
  skel_add_sanitized_run(runtime cpu skel_runtime_tests --gtest_filter=*Thread*-*Fork*:*Environment*)
endif()
