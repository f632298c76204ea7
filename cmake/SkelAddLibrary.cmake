# skel_add_library(NAME SOURCES file... [TARGETS target...] [EMBED] [INCLUDE_DIRECTORIES folder...]
#                  [DEFINITIONS macro...] [OPTIONS word...])
#
# Makes a library of the files' SKEL_EXPORT functions, with the header NAME.h, that needs only skel::runtime.
# With EMBED it instead builds the files for the JIT, with their SKEL_FUNCTIONs. OPTIONS go to skelc.
function(skel_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given EMBED "" "SOURCES;TARGETS;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  if(NOT given_SOURCES OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "skel_add_library(${name}) needs SOURCES, and its files after that word")
  endif()
  if(NOT TARGET skel::skelc)
    message(FATAL_ERROR "skel_add_library needs skelc, which this installation of skel lacks")
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.skelc)
  set(object ${folder}/${name}.o)
  list(TRANSFORM given_INCLUDE_DIRECTORIES PREPEND -I OUTPUT_VARIABLE flags)
  list(TRANSFORM given_DEFINITIONS PREPEND -D OUTPUT_VARIABLE macros)
  list(TRANSFORM given_TARGETS PREPEND --target= OUTPUT_VARIABLE targets)
  if(given_EMBED)
    list(APPEND flags --embed)
  else()
    set(header ${folder}/${name}.h)
  endif()
  add_custom_command(OUTPUT ${object} ${header}
    COMMAND skel::skelc ${given_SOURCES} -o ${folder}/${name} --depfile ${folder}/${name}.d
            ${flags} ${macros} ${targets} ${given_OPTIONS}
    DEPENDS skel::skelc ${given_SOURCES}
    DEPFILE ${folder}/${name}.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling ${name} with skelc"
    VERBATIM)

  if(given_EMBED)
    # Nothing refers to the object, so a linker would leave it in an archive.
    add_library(${name} STATIC ${given_SOURCES})
    add_custom_target(${name}-functions DEPENDS ${object})
    add_dependencies(${name} ${name}-functions)
    target_include_directories(${name} PRIVATE ${given_INCLUDE_DIRECTORIES})
    target_compile_definitions(${name} PRIVATE ${given_DEFINITIONS})
    target_link_libraries(${name} PUBLIC skel::skel INTERFACE ${object})
  else()
    add_library(${name} STATIC ${object} ${header})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_include_directories(${name} SYSTEM INTERFACE ${folder})
    target_link_libraries(${name} INTERFACE skel::runtime m)
  endif()
endfunction()
