add_subdirectory(save)

add_custom_command(OUTPUT saved_edges.cpp saved_edges_kernels.o
  COMMAND skel-save-edges
  COMMAND ${CMAKE_LINKER} -r -z noexecstack -o saved_edges_kernels.o @objects.txt
  DEPENDS skel-save-edges skel
  COMMENT "Compiling edges ahead of time")

add_executable(skel_aot_tests aot_test.cpp saved_edges.cpp saved_edges_kernels.o)
target_link_libraries(skel_aot_tests PRIVATE skel::runtime skel_settings GTest::gtest_main)
target_compile_options(skel_aot_tests PRIVATE -O0)

add_test(NAME aot COMMAND skel_aot_tests --gtest_brief=1)
set_tests_properties(aot PROPERTIES LABELS "ci;full")
