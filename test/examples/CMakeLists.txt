add_executable(skel_edges_tests edges_test.cpp)
target_link_libraries(skel_edges_tests PRIVATE skel_settings PkgConfig::stb GTest::gtest_main)
target_compile_options(skel_edges_tests PRIVATE -O0)
target_compile_definitions(skel_edges_tests PRIVATE
  EDGES="$<TARGET_FILE:edges>" DRAW_SCENE="$<TARGET_FILE:draw-scene>")
add_dependencies(skel_edges_tests edges draw-scene)

add_test(NAME examples.edges COMMAND skel_edges_tests --gtest_brief=1)
