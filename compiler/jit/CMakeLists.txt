add_library(skel_jit INTERFACE)
