add_executable(skel-fuzz campaign.cpp isolation.cpp kinds.cpp main.cpp)
target_link_libraries(skel-fuzz PRIVATE skel_random)
set_target_properties(skel-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

function(skel_add_fuzz_run name guard)
  add_test(NAME fuzz.${name} COMMAND ${ARGN} --jobs 1)
  set_tests_properties(fuzz.${name} PROPERTIES ENVIRONMENT SKEL_GUARD=${guard} LABELS ci TIMEOUT 900)
endfunction()
skel_add_fuzz_run(guard-after after skel-fuzz --seeds 1000-1099 --seconds 30)
skel_add_fuzz_run(guard-before before skel-fuzz --seeds 2000-2099 --seconds 30)
add_test(NAME guard.streaming COMMAND skel_tests --gtest_filter=Random.AModestProcessorStreams*)
set_tests_properties(guard.streaming PROPERTIES ENVIRONMENT "SKEL_GUARD=after;SKEL_TEST_DEVICES=cpu" LABELS ci)

find_library(SKEL_OCLGRIND oclgrind-rt-icd PATH_SUFFIXES oclgrind)
function(skel_add_oclgrind_run name label first_seed last_seed)
  add_test(NAME fuzz.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/on_oclgrind.sh ${SKEL_OCLGRIND}
    $<TARGET_FILE:skel-fuzz> ${first_seed} ${last_seed})
  set_tests_properties(fuzz.${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 3600)
endfunction()
skel_add_oclgrind_run(oclgrind ci 6 19)
skel_add_oclgrind_run(oclgrind-more slow 20 59)

configure_file(replay.sh.in replay.in @ONLY)
file(GENERATE OUTPUT replay INPUT ${CMAKE_CURRENT_BINARY_DIR}/replay.in)
# Listings must compile, and must give on reference what their programs did.
add_test(NAME fuzz.listings COMMAND bash -o pipefail -c "\"$0\" --print --seeds 0-7 | bash replay"
  $<TARGET_FILE:skel-fuzz>)
set_tests_properties(fuzz.listings PROPERTIES LABELS ci TIMEOUT 900)
