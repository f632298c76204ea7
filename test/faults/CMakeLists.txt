# The program that these tests start, in one process after another. It replaces parts of the C library.
add_executable(skel-test-subject subject.cpp allocations.cpp failing_allocators.cpp failing_writes.cpp soak.cpp)
target_link_libraries(skel-test-subject PRIVATE skel::skel skel_settings)
target_compile_options(skel-test-subject PRIVATE -O0)
set_target_properties(skel-test-subject PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(skel_mock_cuda SHARED mock_cuda/driver.cpp mock_cuda/stubs.cpp)
target_link_libraries(skel_mock_cuda PRIVATE skel_settings)
set(mock_folder ${CMAKE_CURRENT_BINARY_DIR}/mock)
set_target_properties(skel_mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${mock_folder})
file(MAKE_DIRECTORY ${mock_folder})
file(CREATE_LINK libcuda.so.1 ${mock_folder}/libnvidia-ptxjitcompiler.so.1 SYMBOLIC)

function(skel_add_fault_test name device labels script)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${labels} SKIP_RETURN_CODE 77 TIMEOUT 1800 ENVIRONMENT
    "SKEL_TEST_SUBJECT=$<TARGET_FILE:skel-test-subject>;SKEL_TEST_MOCK_CUDA=${mock_folder};SKEL_DEVICE=${device}")
endfunction()

skel_add_fault_test(cache.cpu cpu ci disk_cache_test.py)
skel_add_fault_test(cache.cuda cuda ci disk_cache_test.py Reuse)
skel_add_fault_test(cache.opencl-core opencl ci disk_cache_test.py Reuse.test_a_second_process_compiles_nothing
  Reuse.test_users_programs)
skel_add_fault_test(cache.opencl opencl slow disk_cache_test.py Reuse)
skel_add_fault_test(faults.drivers cpu ci drivers_test.py)
skel_add_fault_test(faults.memory cpu ci memory_test.py Allocations ShortSoak)
skel_add_fault_test(faults.memory-cuda cuda ci memory_test.py ShortSoak)
skel_add_fault_test(faults.million cpu slow memory_test.py LongSoak)
