skel_add_stage(reference
  batch.cpp binned.cpp conversions.cpp elementwise.cpp movement.cpp outline.cpp reduction.cpp reference.cpp scatter.cpp sort.cpp
  stream.cpp tuples.cpp values.cpp)
