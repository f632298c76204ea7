add_library(skel_api INTERFACE)
