find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_file(SKEL_LIT NAMES lit.py lit HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)

add_executable(skel-emit emit.cpp)
target_link_libraries(skel-emit PRIVATE skel::skel skel_settings)
target_compile_options(skel-emit PRIVATE -O0)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# One ctest entry for each folder of cases.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*.cpp */*.ll */*.test)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_test(NAME lit.${folder}
    COMMAND Python3::Interpreter ${SKEL_LIT} --verbose --show-unsupported ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  set_tests_properties(lit.${folder} PROPERTIES SKIP_REGULAR_EXPRESSION "Unsupported: [0-9]+ \\(100")
endforeach()
