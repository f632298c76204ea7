# A step of the build. It has its own folder because the bundle takes every program of the one above.
add_executable(skel-save-edges save_edges.cpp)
target_link_libraries(skel-save-edges PRIVATE skel::skel skel_settings)
target_compile_options(skel-save-edges PRIVATE -O0)
