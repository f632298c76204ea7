add_test(NAME mpi.groups COMMAND ${skel_mpirun} $<TARGET_FILE:skel_runtime_tests> --gtest_brief=1 --gtest_filter=Groups.*)

add_executable(skel_mpi_lifetimes lifetimes.cpp)
target_link_libraries(skel_mpi_lifetimes PRIVATE skel::runtime skel_settings MPI::MPI_CXX)
foreach(way owned finalised returned failed)
  add_test(NAME mpi.${way} COMMAND ${skel_mpirun} $<TARGET_FILE:skel_mpi_lifetimes> ${way})
endforeach()
# The job's status is that of the rank that failed.
set_tests_properties(mpi.failed PROPERTIES PASS_REGULAR_EXPRESSION "passed.*passed.*code: +3")

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS ci TIMEOUT 120)

# All ranks must make the same calls in one order, which threads and child processes do not.
set(suite_on_ranks ${skel_mpirun} -x SKEL_TEST_DEVICES=mpi $<TARGET_FILE:skel_tests> --gtest_brief=1)
add_test(NAME suite.mpi-groups COMMAND ${suite_on_ranks} --gtest_filter=Groups.*)
add_test(NAME suite.mpi COMMAND ${suite_on_ranks}
  --gtest_filter=-Lifetimes.Threads*:Lifetimes.*Fork*:Lifetimes.AChild*:Lifetimes.Overwriting*:Lifetimes.Global*)
set_tests_properties(suite.mpi-groups PROPERTIES LABELS ci TIMEOUT 600)
set_tests_properties(suite.mpi PROPERTIES LABELS slow TIMEOUT 3600)
