# The install component "bundle": what `./dev bundle` adds to an installation so that it can be tested and
# measured on a machine with no LLVM and no source tree.
add_custom_target(skel_bundle_contents)
add_dependencies(skel_bundle_contents skel-info skel-sched)

# Puts every program of the source folders in `destination`, one level below the bundle's root.
function(skel_bundle_programs destination)
  foreach(folder IN LISTS ARGN)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(type STREQUAL EXECUTABLE)
        add_dependencies(skel_bundle_contents ${target})
        set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
        install(TARGETS ${target} RUNTIME_DEPENDENCY_SET skel_dependencies
          RUNTIME DESTINATION ${destination} COMPONENT bundle EXCLUDE_FROM_ALL)
      endif()
    endforeach()
  endforeach()
endfunction()

skel_bundle_programs(examples examples examples/aot)
skel_bundle_programs(bench bench)
skel_bundle_programs(bin test/scenarios/peer test/random/fuzz test/math/sweep test/faults test/trace)
skel_bundle_programs(test test/support test/scenarios test/skelcl test/runtime test/codegen test/kernels
  test/interop test/skelc)

set(bundle_only COMPONENT bundle EXCLUDE_FROM_ALL)
# The C and C++ libraries must be the host's own, since its GPU driver uses them too.
install(RUNTIME_DEPENDENCY_SET skel_dependencies ${bundle_only}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
install(DIRECTORY bench/ DESTINATION bench ${bundle_only} FILES_MATCHING PATTERN *.py)
install(FILES bench/small_program.cpp DESTINATION bench ${bundle_only})
install(DIRECTORY bench/peers DESTINATION bench ${bundle_only})
install(PROGRAMS examples/edges/check_against_scipy.py DESTINATION examples ${bundle_only})
add_dependencies(skel_bundle_contents kernels-shared)
set_target_properties(kernels-shared PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS kernels-shared LIBRARY DESTINATION examples ${bundle_only})
install(PROGRAMS examples/aot/from_python.py DESTINATION examples ${bundle_only})
install(PROGRAMS cmake/run_bundle.sh DESTINATION . RENAME run ${bundle_only})
