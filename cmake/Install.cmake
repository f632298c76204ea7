# Installs the libraries, programs and headers, with CMake and pkg-config packages that find them by relative paths.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME skel)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/skel)

set_target_properties(skel skel_runtime skelcl PROPERTIES INSTALL_RPATH $ORIGIN)

install(TARGETS skel skel_runtime skelcl EXPORT skel RUNTIME_DEPENDENCY_SET skel_dependencies
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(skel-info skel-sched skelc PROPERTIES INSTALL_RPATH $ORIGIN/${lib_from_bin})
install(TARGETS skel-info skel-sched)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE NOTICE TYPE DOC)

# skelc is as large as libskel, and only building needs it, so it is a component of its own.
install(TARGETS skelc EXPORT skelc COMPONENT skelc)
# The headers that come with a compiler, such as stddef.h and immintrin.h, less those for other processors.
install(DIRECTORY ${skel_clang_resources}/include/ DESTINATION ${CMAKE_INSTALL_DATADIR}/skel/clang/include
  COMPONENT skelc
  REGEX "/(arm_|altivec|hexagon|hvx|la?sx|riscv|vecintrin|velintrin|wasm|opencl-c|__clang_)[^/]*$" EXCLUDE
  REGEX "/([a-z_]+_wrappers|fuzzer|orc|profile|xray)$" EXCLUDE)
install(EXPORT skelc NAMESPACE skel:: FILE skelcTargets.cmake DESTINATION ${package_folder} COMPONENT skelc)
install(EXPORT skel NAMESPACE skel:: FILE skelTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/skelConfig.cmake cmake/SkelAddLibrary.cmake DESTINATION ${package_folder})
write_basic_package_version_file(package/skelConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/skelConfigVersion.cmake DESTINATION ${package_folder})

function(skel_install_pkg_config name description libraries)
  file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/package.pc.in package/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

skel_install_pkg_config(skel "${PROJECT_DESCRIPTION}" "-lskel -lskel_runtime")
skel_install_pkg_config(skel-runtime "skel's devices, memory and plans, with no compiler" "-lskel_runtime -lm")
skel_install_pkg_config(skelcl "SkelCL's interface, on skel" -lskelcl)
