find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET GLOBAL stb zlib)

add_library(skel_image_file STATIC image_file.cpp)
target_link_libraries(skel_image_file PUBLIC skel::skel skel_settings PRIVATE PkgConfig::stb)

add_executable(edges edges/main.cpp)
add_executable(draw-scene edges/draw_scene.cpp)
target_link_libraries(edges PRIVATE skel_image_file)
target_link_libraries(draw-scene PRIVATE skel_image_file)

# These check themselves.
add_library(skel_example STATIC example.cpp)
target_link_libraries(skel_example PUBLIC skel_image_file)
foreach(name analytics conjugate-gradient corners flow heat kmeans mandelbrot nbody option-pricing
    buffers scale tasks two-processes)
  string(REPLACE - _ source ${name}.cpp)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE skel_example)
endforeach()

# These use only SkelCL's interface, in C++17.
foreach(name dot-product life)
  string(REPLACE - _ source skelcl/${name}.cpp)
  add_executable(skelcl-${name} ${source})
  target_link_libraries(skelcl-${name} PRIVATE skel::skelcl skel_settings)
  set_target_properties(skelcl-${name} PROPERTIES CXX_STANDARD 17)
endforeach()

add_subdirectory(aot)
