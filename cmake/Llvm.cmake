find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)

# Static archives, because a process that also loads another shared LLVM, such as PoCL's, would crash.
llvm_map_components_to_libnames(skel_llvm_archives
  orcjit nativecodegen nvptxcodegen nvptxdesc nvptxinfo instcombine scalaropts irreader)
add_library(skel_llvm INTERFACE)
target_include_directories(skel_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(skel_llvm INTERFACE ${skel_llvm_archives})
