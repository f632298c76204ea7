skel_add_stage(ir builder.cpp fold.cpp function.cpp interpret.cpp split_complex.cpp)
