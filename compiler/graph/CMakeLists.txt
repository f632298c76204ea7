add_library(skel_graph INTERFACE)
