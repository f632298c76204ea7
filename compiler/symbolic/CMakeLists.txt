add_library(skel_symbolic INTERFACE)
