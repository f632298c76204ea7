find_file(SKEL_LIBCLC_BITCODE nvptx64--.bc PATHS /usr/lib/clc /usr/lib64/clc /usr/share/clc REQUIRED)
find_file(SKEL_OPENCL_C_HEADER opencl-c-base.h HINTS ${skel_clang_resources}/include NO_DEFAULT_PATH REQUIRED)
find_program(SKEL_LLVM_EXTRACT llvm-extract HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)

# The part of libclc that is embedded. All of it has 8 MB, and takes 30 ms even to open. Element-wise
# functions need only their scalar forms, whose symbols have no "D".
set(scalar_forms
  acosh acospi asinh asinpi atan2pi atanh atanpi cospi exp10 fdim fract frexp ilogb ldexp lgamma
  lgamma_r logb maxmag minmag modf nan nextafter pown powr remainder remquo rootn sinpi tanpi
  abs abs_diff clamp clz hadd mad24 mad_sat max min mul24 mul_hi popcount rhadd rotate upsample
  degrees mix radians sign smoothstep step bitselect signbit is[a-z]+)
set(all_forms cross distance dot fast_distance fast_length fast_normalize length normalize)
list(JOIN scalar_forms | scalar_forms)
list(JOIN all_forms | all_forms)
set(libclc_part ${CMAKE_CURRENT_BINARY_DIR}/libclc_part.bc)
add_custom_command(OUTPUT ${libclc_part} DEPENDS ${SKEL_LIBCLC_BITCODE} VERBATIM
  COMMAND ${SKEL_LLVM_EXTRACT} --recursive --keep-const-init -o ${libclc_part} ${SKEL_LIBCLC_BITCODE}
          "--rfunc=^_Z[0-9]+((${scalar_forms})[^D]*|(${all_forms}).*)$")
set_source_files_properties(embedded.cpp PROPERTIES
  OBJECT_DEPENDS "${libclc_part};${SKEL_OPENCL_C_HEADER}"
  COMPILE_DEFINITIONS "SKEL_LIBCLC_PART=\"${libclc_part}\";SKEL_OPENCL_C_HEADER=\"${SKEL_OPENCL_C_HEADER}\"")

skel_add_stage(frontend
  arguments.cpp built_ins.cpp callee.cpp clang.cpp conversions.cpp effects.cpp embedded.cpp flatten.cpp frontend.cpp
  group_built_ins.cpp guards.cpp math_built_ins.cpp)
target_link_libraries(skel_frontend PRIVATE skel_llvm)
