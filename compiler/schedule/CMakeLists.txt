add_library(skel_schedule INTERFACE)
