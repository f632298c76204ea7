skel_add_stage(fusion axes.cpp cuts.cpp demand.cpp fuse.cpp groups.cpp inline.cpp kernel.cpp kernel_text.cpp terms.cpp
  chain.cpp chain_draft.cpp stencils.cpp taps.cpp)
