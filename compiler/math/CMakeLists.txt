add_library(skel_math INTERFACE)
