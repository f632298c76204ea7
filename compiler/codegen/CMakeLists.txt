add_library(skel_codegen INTERFACE)
