add_executable(skel-fuzz campaign.cpp isolation.cpp kinds.cpp main.cpp)
target_link_libraries(skel-fuzz PRIVATE skel_random)
set_target_properties(skel-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

function(skel_add_fuzz_run name guard)
  add_test(NAME fuzz.${name} COMMAND ${ARGN} --jobs 1)
  set_tests_properties(fuzz.${name} PROPERTIES ENVIRONMENT SKEL_GUARD=${guard} LABELS ci TIMEOUT 900)
endfunction()
skel_add_fuzz_run(guard-after after skel-fuzz --seeds 1000-1099 --seconds 30)
skel_add_fuzz_run(guard-before before skel-fuzz --seeds 2000-2099 --seconds 30)

configure_file(replay.sh.in replay.in @ONLY)
file(GENERATE OUTPUT replay INPUT ${CMAKE_CURRENT_BINARY_DIR}/replay.in)
# Listings must compile, and must give on reference what their programs did.
add_test(NAME fuzz.listings COMMAND bash -o pipefail -c "\"$0\" --print --seeds 0-7 | bash replay"
  $<TARGET_FILE:skel-fuzz>)
set_tests_properties(fuzz.listings PROPERTIES LABELS ci TIMEOUT 900)
