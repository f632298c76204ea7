add_library(skel_fusion INTERFACE)
