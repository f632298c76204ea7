# Builds for `./dev test --sanitize`. They run a share of the tests once, so a quick build counts most.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "SKEL_SANITIZER needs clang++")
elseif(SKEL_SANITIZER STREQUAL address)
  # The two checks left out read what lies before a function or a vtable, which LLVM's and generated code lack.
  set(sanitizer_options -fsanitize=address,undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all)
  set(sanitizer_library asan)
  target_compile_definitions(skel_settings INTERFACE _GLIBCXX_ASSERTIONS)
elseif(SKEL_SANITIZER STREQUAL thread)
  set(sanitizer_options -fsanitize=thread)
  set(sanitizer_library tsan)
else()
  message(FATAL_ERROR "SKEL_SANITIZER is '${SKEL_SANITIZER}', but must be address or thread")
endif()

# skel's libraries may leave no symbol undefined, so they need the sanitizer's library to be a shared one.
execute_process(OUTPUT_VARIABLE sanitizer_path OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.${sanitizer_library}-${CMAKE_SYSTEM_PROCESSOR}.so)
cmake_path(GET sanitizer_path PARENT_PATH sanitizer_folder)
set(SKEL_PRECOMPILE_HEADERS ON)
add_compile_options(${sanitizer_options} -O0 -gline-tables-only -w)
add_link_options(${sanitizer_options} -shared-libsan LINKER:-rpath,${sanitizer_folder})
