# skelc holds the whole compiler itself, rather than load libskel, so that the two share one Clang.
add_executable(skelc
  c_math.cpp declarations.cpp device_check.cpp diagnostics.cpp driver.cpp editions.cpp examples.cpp files.cpp
  functions.cpp header.cpp main.cpp object.cpp options.cpp parse.cpp)
add_executable(skel::skelc ALIAS skelc)
list(TRANSFORM stages PREPEND skel_ OUTPUT_VARIABLE stage_libraries)
target_link_libraries(skelc PRIVATE ${stage_libraries} skel_runtime skel_settings
  ${LLVM_LIBRARY_DIR}/libclangTooling.a skel_clang)
# The user's code runs inside it, and calls skel there.
target_link_options(skelc PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL LINKER:--gc-sections
  LINKER:--export-dynamic LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(skelc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})

# It finds skel's headers by the same path here as in an installation.
file(RELATIVE_PATH headers_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_INCLUDEDIR} SYMBOLIC)
endif()
set_source_files_properties(parse.cpp PROPERTIES COMPILE_DEFINITIONS
  "SKEL_HEADERS_FROM_PROGRAMS=\"${headers_from_programs}\";SKEL_CLANG_RESOURCES=\"${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}\"")
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS SKEL_VERSION="${PROJECT_VERSION}")
