find_path(SKEL_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_path(SKEL_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
find_path(SKEL_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(SKEL_ZSTD_LIBRARY zstd REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(skel_runtime SHARED ${sources})
add_library(skel::runtime ALIAS skel_runtime)

target_compile_features(skel_runtime PUBLIC cxx_std_20)
target_include_directories(skel_runtime PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(skel_runtime SYSTEM PRIVATE
  ${SKEL_DLPACK_INCLUDE_DIR} ${SKEL_OPENCL_INCLUDE_DIR} ${SKEL_XXHASH_INCLUDE_DIR})
target_link_libraries(skel_runtime PRIVATE $<BUILD_INTERFACE:skel_settings> ${SKEL_ZSTD_LIBRARY} ${CMAKE_DL_LIBS})
set_source_files_properties(kernels/kernel_compiler.cpp PROPERTIES
  COMPILE_DEFINITIONS SKEL_COMPILER_LIBRARY="libskel.so.${PROJECT_VERSION}")
# Worker threads and fork handlers outlive any dlclose, hence nodelete. The build id keys the disk cache.
target_link_options(skel_runtime PRIVATE LINKER:--build-id
  LINKER:--gc-sections LINKER:-Bsymbolic-functions LINKER:--no-undefined LINKER:-z,nodelete
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(skel_runtime PROPERTIES ${skel_library_versions} EXPORT_NAME runtime)
