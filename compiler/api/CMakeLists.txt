skel_add_stage(api
  border.cpp checks.cpp create.cpp device.cpp host_scalar.cpp insight.cpp linspace.cpp npy.cpp npy_header.cpp
  print.cpp read.cpp rearrange.cpp reductions.cpp slice.cpp statement.cpp transfer.cpp view.cpp)
