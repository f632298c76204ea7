find_program(SKEL_GXX g++)
find_program(SKEL_CLANGXX clang++ HINTS ${LLVM_TOOLS_BINARY_DIR})
cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_folder)

function(skel_add_install_test name script)
  add_test(NAME install.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(install.${name} PROPERTIES LABELS install SKIP_RETURN_CODE 77 TIMEOUT 3600
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR};SKEL_DEVICE=cpu"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${cmake_folder})
endfunction()

skel_add_install_test(move install.sh ${PROJECT_BINARY_DIR} ${skel_test_prefix})
skel_add_install_test(moved installation.sh ${skel_test_prefix} ${CMAKE_INSTALL_LIBDIR} ${PROJECT_VERSION})
set_tests_properties(install.move PROPERTIES FIXTURES_SETUP installation)
set_tests_properties(install.moved PROPERTIES FIXTURES_REQUIRED installation)

skel_add_install_test(deb package.sh DEB ${PROJECT_BINARY_DIR} ${SKEL_GXX} ${SKEL_CLANGXX})
skel_add_install_test(tar package.sh TGZ ${PROJECT_BINARY_DIR} ${SKEL_GXX} ${SKEL_CLANGXX})

# FetchContent compiles the whole library again. Where ccache can answer for this build, the parent takes its flags.
# Otherwise the parent does not optimise, and has settings that skel must not take on.
file(RELATIVE_PATH build_from_source ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
if("CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" IN_LIST CMAKE_CXX_COMPILER_LAUNCHER AND build_from_source MATCHES "^build")
  set(cached_compiler ${CMAKE_CXX_COMPILER_ID})
endif()
function(skel_add_fetch_test name id compiler)
  if(cached_compiler STREQUAL id)
    set(options --in-clone ${build_from_source})
    foreach(setting CMAKE_CXX_COMPILER CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_FLAGS_RELEASE SKEL_WARNINGS_AS_ERRORS)
      list(APPEND options "-D${setting}=${${setting}}")
    endforeach()
  else()
    set(options -DCMAKE_CXX_COMPILER=${compiler} -DSKEL_PRECOMPILE_HEADERS=ON -DCMAKE_CXX_STANDARD=17
      -DCMAKE_CXX_VISIBILITY_PRESET=hidden -DCMAKE_CXX_FLAGS=-ffast-math)
  endif()
  skel_add_install_test(fetch-${name} fetch.sh ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/fetch-${name} ${options}
    "-DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}" "-DCMAKE_SHARED_LINKER_FLAGS=${CMAKE_SHARED_LINKER_FLAGS}")
  set_tests_properties(install.fetch-${name} PROPERTIES PROCESSORS 2)
endfunction()
skel_add_fetch_test(gcc GNU ${SKEL_GXX})
skel_add_fetch_test(clang Clang ${SKEL_CLANGXX})

# Shows the outside project to clang-tidy.
add_library(skel_outside_project OBJECT EXCLUDE_FROM_ALL project/uses_runtime.cpp project/uses_skel.cpp
  project/uses_skelcl.cpp)
target_link_libraries(skel_outside_project PRIVATE skel_settings)
