skel_add_stage(program decode.cpp program.cpp rewrite.cpp specialise.cpp)
