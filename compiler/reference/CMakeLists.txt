skel_add_stage(reference elementwise.cpp movement.cpp reduction.cpp reference.cpp values.cpp)
