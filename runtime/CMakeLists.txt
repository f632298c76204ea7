add_library(skel_runtime INTERFACE)
add_library(skel::runtime ALIAS skel_runtime)
