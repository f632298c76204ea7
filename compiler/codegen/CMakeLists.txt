add_subdirectory(widen)

skel_add_stage(codegen
  codegen.cpp dialect.cpp llvm_scope.cpp lower.cpp lower_arithmetic.cpp lower_atomic.cpp machine.cpp
  passes.cpp
  cpu/cpu_back_end.cpp cpu/orc_linker.cpp cpu/transpose.cpp
  address_spaces.cpp work_item.cpp workspace.cpp
  cuda/cuda_kernel.cpp cuda/nvptx.cpp cuda/cuda_back_end.cpp cuda/warp.cpp
  opencl/legalize.cpp opencl/opencl_back_end.cpp opencl/print.cpp opencl/speller.cpp)
target_link_libraries(skel_codegen PRIVATE skel_widen skel_llvm)
