include(GNUInstallDirs)

add_test(NAME install
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
set_tests_properties(install PROPERTIES
  ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR};SKEL_DEVICE=cpu")

# Shows the outside project to clang-tidy.
add_library(skel_outside_project OBJECT EXCLUDE_FROM_ALL project/uses_runtime.cpp project/uses_skel.cpp
  project/uses_skelcl.cpp)
target_link_libraries(skel_outside_project PRIVATE skel_settings)
