# The pipeline, in order. A stage uses only earlier ones and the runtime.
set(stages graph ir math reference split symbolic program fusion schedule codegen frontend jit api)

add_library(skel SHARED)
add_library(skel::skel ALIAS skel)
foreach(stage IN LISTS stages)
  add_subdirectory(${stage})
  target_link_libraries(skel PRIVATE $<BUILD_INTERFACE:skel_${stage}>)
endforeach()

target_link_libraries(skel PUBLIC skel_runtime PRIVATE $<BUILD_INTERFACE:skel_clang>)
target_link_options(skel PRIVATE LINKER:--build-id)  # It keys the disk cache.
# LLVM's targets name shared libraries, such as Z3, that the parts in use never call.
target_link_options(skel PRIVATE LINKER:--as-needed
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:-Bsymbolic-functions LINKER:--no-undefined
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(skel PROPERTIES ${skel_library_versions})

add_subdirectory(skelc)
add_subdirectory(skelcl)
