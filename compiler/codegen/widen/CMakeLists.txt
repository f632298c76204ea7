add_library(skel_widen STATIC
  composites.cpp divergence.cpp lanes.cpp legalize_accesses.cpp legalize_divisions.cpp legalize_masks.cpp
  linearize.cpp memory.cpp normalize.cpp parts.cpp prepare.cpp steps.cpp widen.cpp widener.cpp)
target_link_libraries(skel_widen PRIVATE skel_settings skel_llvm)
