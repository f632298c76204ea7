skel_add_stage(symbolic analysis.cpp expr.cpp facts.cpp formulas.cpp)
