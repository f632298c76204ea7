skel_add_stage(schedule
  bundle.cpp cpu_map.cpp cpu_reduce.cpp emitter.cpp gpu_map.cpp gpu_reduce.cpp interior.cpp monoid.cpp
  point.cpp schedule.cpp splitting.cpp sweep.cpp)
