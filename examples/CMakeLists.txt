find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET GLOBAL stb zlib)

add_library(skel_image_file STATIC image_file.cpp)
target_link_libraries(skel_image_file PUBLIC skel::skel skel_settings PRIVATE PkgConfig::stb)

add_executable(edges edges/main.cpp)
add_executable(draw-scene edges/draw_scene.cpp)
target_link_libraries(edges PRIVATE skel_image_file)
target_link_libraries(draw-scene PRIVATE skel_image_file)
