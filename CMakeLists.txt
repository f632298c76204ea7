cmake_minimum_required(VERSION 3.22)
project(skel VERSION 0.1.0 DESCRIPTION "An array language in C++20 with a fusing compiler" LANGUAGES C CXX)

option(SKEL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SKEL_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SKEL_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SKEL_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

include(cmake/Settings.cmake)
include(cmake/Llvm.cmake)

add_subdirectory(runtime)
add_subdirectory(compiler)

if(SKEL_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(SKEL_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(SKEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()

include(cmake/Install.cmake)
if(SKEL_BUILD_EXAMPLES AND SKEL_BUILD_BENCHMARKS AND SKEL_BUILD_TESTS)
  include(cmake/Bundle.cmake)
endif()
