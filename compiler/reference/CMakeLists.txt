add_library(skel_reference INTERFACE)
