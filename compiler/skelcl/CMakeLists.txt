# SkelCL's interface, as a library of its own on top of libskel. Its headers need only C++17.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(skelcl SHARED ${sources})
add_library(skel::skelcl ALIAS skelcl)

target_compile_features(skelcl PUBLIC cxx_std_17)
target_include_directories(skelcl PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(skelcl PRIVATE skel $<BUILD_INTERFACE:skel_settings>)
target_link_options(skelcl PRIVATE LINKER:--gc-sections LINKER:-Bsymbolic-functions LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(skelcl PROPERTIES ${skel_library_versions})
