skel_add_stage(math evaluator.cpp)
