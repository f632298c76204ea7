skel_add_stage(program decode.cpp faults.cpp program.cpp reads.cpp rewrite.cpp specialise.cpp)
