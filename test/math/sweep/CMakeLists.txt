add_executable(skel-math-sweep every_float.cpp main.cpp)
target_link_libraries(skel-math-sweep PRIVATE skel::skel skel_math_support skel_math_truth GTest::gtest)
target_compile_options(skel-math-sweep PRIVATE -O0)
set_target_properties(skel-math-sweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_test(NAME math.sweep COMMAND skel-math-sweep --device cpu --stride 4099 --samples 1000)
set_tests_properties(math.sweep PROPERTIES LABELS ci TIMEOUT 600)
