add_subdirectory(widen)

skel_add_stage(codegen
  codegen.cpp dialect.cpp llvm_scope.cpp lower.cpp lower_arithmetic.cpp lower_atomic.cpp lower_call.cpp machine.cpp
  address_spaces.cpp passes.cpp rounding.cpp work_item.cpp workspace.cpp
  cpu/cpu_back_end.cpp cpu/cpu_kernel.cpp cpu/half.cpp cpu/orc_linker.cpp cpu/processor.cpp
  cpu/soft_fma.cpp cpu/transpose.cpp
  groups/barriers.cpp groups/crossings.cpp groups/indices.cpp groups/interior.cpp groups/queries.cpp
  groups/signature.cpp
  cuda/cuda_back_end.cpp cuda/cuda_kernel.cpp cuda/nvptx.cpp cuda/warp.cpp
  opencl/legalize.cpp opencl/opencl_back_end.cpp opencl/print.cpp opencl/speller.cpp)
target_link_libraries(skel_codegen PRIVATE skel_widen skel_llvm)
