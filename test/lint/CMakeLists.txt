# Only `./dev lint` builds this. clang-tidy supplies its symbols.
add_library(skel_lint_plugin MODULE EXCLUDE_FROM_ALL skip_system_headers.cpp)
target_include_directories(skel_lint_plugin SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(skel_lint_plugin PRIVATE -O0)
