find_package(PkgConfig REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

add_library(skel_math_support OBJECT bounds.cpp samples.cpp)
target_link_libraries(skel_math_support PRIVATE skel_settings GTest::gtest)

add_library(skel_math_truth OBJECT truth.cpp)
target_link_libraries(skel_math_truth PUBLIC skel_settings PkgConfig::MPFR)

# Apart from the suite of every device, which must run where MPFR is absent.
add_executable(skel_math_tests accuracy_test.cpp)
target_link_libraries(skel_math_tests PRIVATE
  skel_settings skel_ir skel_math skel_math_support skel_math_truth skel_runtime GTest::gtest_main)
add_test(NAME math COMMAND skel_math_tests --gtest_brief=1)
set_tests_properties(math PROPERTIES LABELS ci)

# The time goes into MPFR and the interpreter, not into these files.
target_compile_options(skel_math_support PRIVATE -O0)
target_compile_options(skel_math_tests PRIVATE -O0)

target_sources(skel_tests PRIVATE devices_test.cpp)
target_link_libraries(skel_tests PRIVATE skel_math_support)

add_subdirectory(sweep)
