skel_add_stage(jit
  ahead_of_time.cpp assemble.cpp compiler_thread.cpp drawing.cpp evaluate.cpp explain.cpp insight.cpp kernel_cache.cpp
  kernel_compiler.cpp functions.cpp native_call.cpp pipeline.cpp plan_cache.cpp selection.cpp stage.cpp
  traced.cpp cache_slots.cpp plan_outline.cpp planning.cpp read.cpp)
