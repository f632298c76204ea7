skel_add_stage(api
  at.cpp binning.cpp border.cpp call.cpp opencl_function.cpp buffers.cpp checks.cpp combine.cpp create.cpp distribution.cpp elements.cpp exports.cpp filter.cpp
  histogram.cpp host_scalar.cpp indices.cpp insight.cpp linspace.cpp library_product.cpp loops.cpp matmul.cpp npy.cpp npy_header.cpp parts.cpp
  print.cpp random.cpp read.cpp rearrange.cpp reductions.cpp reproducible.cpp scans.cpp scatter.cpp
  segment_blocks.cpp segment_sum.cpp skeletons.cpp slice.cpp sort.cpp statement.cpp take.cpp tracing.cpp transfer.cpp
  view.cpp layouts.cpp region_views.cpp strided.cpp words.cpp)
target_include_directories(skel_api SYSTEM PRIVATE ${SKEL_DLPACK_INCLUDE_DIR})
