# skelc holds the whole compiler itself, rather than load libskel, so that the two share one Clang.
add_executable(skelc
  c_math.cpp commands.cpp declarations.cpp device_check.cpp diagnostics.cpp driver.cpp editions.cpp examples.cpp
  files.cpp functions.cpp header.cpp main.cpp object.cpp options.cpp parse.cpp)
add_executable(skel::skelc ALIAS skelc)
list(TRANSFORM stages PREPEND skel_ OUTPUT_VARIABLE stage_libraries)
target_link_libraries(skelc PRIVATE ${stage_libraries} skel_runtime skel_settings
  ${LLVM_LIBRARY_DIR}/libclangTooling.a skel_clang)
# The user's code runs inside it, and calls skel there.
target_link_options(skelc PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL LINKER:--gc-sections
  LINKER:--export-dynamic LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(skelc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})

# It finds skel's headers and Clang's own by the same paths here as in an installation.
function(skel_give_skelc macro source installed)
  cmake_path(ABSOLUTE_PATH installed BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${installed})
  set_property(SOURCE commands.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${from_programs}")
  cmake_path(SET link NORMALIZE ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}/${from_programs})
  if(NOT link STREQUAL source)
    cmake_path(GET link PARENT_PATH parent)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${source} ${link} SYMBOLIC)
  endif()
endfunction()
skel_give_skelc(SKEL_HEADERS_FROM_PROGRAMS ${PROJECT_SOURCE_DIR}/include ${CMAKE_INSTALL_INCLUDEDIR})
skel_give_skelc(SKEL_CLANG_FROM_PROGRAMS ${skel_clang_resources} ${CMAKE_INSTALL_DATADIR}/skel/clang)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS SKEL_VERSION="${PROJECT_VERSION}")
