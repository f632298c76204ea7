# What skelc makes, beside the JIT. test/lit/skelc has its diagnostics.
set(source SOURCES cases.cpp INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR})
skel_add_library(cases ${source} TARGETS cpu cuda opencl)
skel_add_library(cases-jit ${source} EMBED)

add_executable(skel_skelc_tests calls_test.cpp values_test.cpp stored/1/version1.o stored/1/embedded.o)
target_link_libraries(skel_skelc_tests PRIVATE skel_test_harness cases cases-jit kernels kernels-jit)
skel_add_device_runs(skelc skel_skelc_tests)

add_test(NAME examples.aot
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_example.sh $<TARGET_FILE_DIR:aot> $<TARGET_FILE:skel_runtime>)

# The system's own Python, for which apt installs NumPy.
add_test(NAME examples.aot-from-python
  COMMAND /usr/bin/python3 ${PROJECT_SOURCE_DIR}/examples/aot/from_python.py $<TARGET_FILE:kernels-shared> numpy)
