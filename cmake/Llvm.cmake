find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)

# Static archives, because a process that also loads another shared LLVM, such as PoCL's, would crash.
llvm_map_components_to_libnames(skel_llvm_archives
  orcjit nativecodegen nvptxcodegen nvptxdesc nvptxinfo instcombine scalaropts irreader bitwriter linker)
add_library(skel_llvm INTERFACE)
target_include_directories(skel_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(skel_llvm INTERFACE ${skel_llvm_archives})

set(skel_clang_resources ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR})

# Debian's imported targets for Clang link the shared LLVM, so its archives are named here.
set(skel_clang_archives
  CodeGen Frontend Driver Parse Serialization Sema APINotes Analysis ASTMatchers Edit AST Lex Basic Support)
list(TRANSFORM skel_clang_archives REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")
llvm_map_components_to_libnames(skel_clang_needs
  coverage frontenddriver frontendhlsl frontendopenmp option windowsdriver)
add_library(skel_clang INTERFACE)
target_link_libraries(skel_clang INTERFACE ${skel_clang_archives} ${skel_clang_needs} skel_llvm)
