skel_add_stage(program decode.cpp program.cpp program_text.cpp reads.cpp
  # The passes.
  dead_nodes.cpp duplicates.cpp faults.cpp separate.cpp simplify.cpp specialise.cpp)
