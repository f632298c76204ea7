add_executable(skel-test-peer peer.cpp)
target_link_libraries(skel-test-peer PRIVATE skel::skel skel_settings)
target_compile_options(skel-test-peer PRIVATE -O0)
set_target_properties(skel-test-peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
