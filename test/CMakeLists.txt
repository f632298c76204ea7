find_package(GTest REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
# Three ranks on this machine alone, however few cores it has.
set(skel_mpirun ${MPIEXEC_EXECUTABLE} -n 3 --allow-run-as-root --oversubscribe --mca mpi_yield_when_idle 1
  --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo)

set_directory_properties(PROPERTIES TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/support/NoDiskCache.cmake)
add_subdirectory(faults)
add_subdirectory(parsers)

# Where the test install.move leaves an installation, for others to use.
set(skel_test_prefix ${CMAKE_CURRENT_BINARY_DIR}/install/prefix)

foreach(folder support runtime mpi math widen codegen api scenarios skelcl kernels random lit install docs lint)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(interop)
add_subdirectory(trace)
if(SKEL_SANITIZER)
  add_subdirectory(sanitizers)
endif()

if(SKEL_BUILD_EXAMPLES)
  add_subdirectory(examples)
  add_subdirectory(skelc)
endif()

if(SKEL_BUILD_BENCHMARKS)
  # Every workload checks its values, so a small run is a test.
  add_test(NAME bench COMMAND python3 ${PROJECT_SOURCE_DIR}/bench/compare.py
    --program $<TARGET_FILE:skel-bench> --device cpu --shrink 1024 --odd)
endif()
