skel_add_stage(fusion axes.cpp cuts.cpp fuse.cpp groups.cpp inline.cpp kernel.cpp terms.cpp
  chain.cpp chain_draft.cpp stencils.cpp taps.cpp)
