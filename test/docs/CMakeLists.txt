# The system's, which has the NumPy that ./dev installs.
find_program(SKEL_DOCS_PYTHON python3 HINTS /usr/bin REQUIRED)

function(skel_add_docs_test name script)
  add_test(NAME docs.${name} COMMAND ${SKEL_DOCS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN}
    --prefix ${skel_test_prefix} --libraries ${CMAKE_INSTALL_LIBDIR} --compiler ${CMAKE_CXX_COMPILER})
  set_tests_properties(docs.${name} PROPERTIES
    LABELS docs FIXTURES_REQUIRED installation SKIP_RETURN_CODE 77 TIMEOUT 600
    ENVIRONMENT "OMPI_MCA_ess_singleton_isolated=1;OMPI_MCA_pml=ob1;OMPI_MCA_btl=self")
endfunction()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  skel_add_docs_test(${name} check_page.py ${page})
endforeach()
skel_add_docs_test(porting-tables porting_test.py ${PROJECT_SOURCE_DIR}/docs/porting.md)
skel_add_docs_test(checker checker_test.py)
