add_executable(skel_edges_tests edges_test.cpp)
target_link_libraries(skel_edges_tests PRIVATE skel_settings PkgConfig::stb GTest::gtest_main)
target_compile_options(skel_edges_tests PRIVATE -O0)
target_compile_definitions(skel_edges_tests PRIVATE
  EDGES="$<TARGET_FILE:edges>" DRAW_SCENE="$<TARGET_FILE:draw-scene>")
add_dependencies(skel_edges_tests edges draw-scene)

add_test(NAME examples.edges COMMAND skel_edges_tests --gtest_brief=1)

# The other examples check themselves.
function(skel_test_example name)
  add_test(NAME examples.${name} COMMAND ${name} ${ARGN})
endfunction()

skel_test_example(analytics --rows 100003)
skel_test_example(conjugate-gradient --side 33)
skel_test_example(corners --across 5)
skel_test_example(flow --height 17 --steps 50)
skel_test_example(heat --side 131 --steps 200)
skel_test_example(kmeans --points 5003 --clusters 7)
skel_test_example(mandelbrot --side 131)
skel_test_example(nbody --bodies 257 --steps 20)
skel_test_example(option-pricing --paths 20000)
skel_test_example(buffers)
skel_test_example(scale --size 100003)
skel_test_example(skelcl-dot-product --size 100003)
skel_test_example(skelcl-life --side 61 --moves 10 --device_count 2)
skel_test_example(tasks)
skel_test_example(two-processes)
set_tests_properties(examples.skelcl-life PROPERTIES ENVIRONMENT SKEL_DEVICE=cpu*2)

add_test(NAME examples.kmeans-files
  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/kmeans_files_test.py $<TARGET_FILE:kmeans>)
