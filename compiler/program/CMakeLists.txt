add_library(skel_program INTERFACE)
