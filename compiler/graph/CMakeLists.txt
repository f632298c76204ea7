skel_add_stage(graph
  all_pairs.cpp backlog.cpp borrowed.cpp math_mode.cpp node.cpp record.cpp scope.cpp shape.cpp signature.cpp
  trace.cpp walk.cpp)
