find_path(SKEL_OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_path(SKEL_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(skel_runtime SHARED
  cpu/cpu_device.cpp cpu/host_device.cpp cpu/native_linker.cpp cpu/thread_pool.cpp
  cuda/context.cpp cuda/cuda_device.cpp cuda/driver.cpp
  device/counters.cpp device/registry.cpp device/target.cpp
  memory/buffer.cpp memory/host_memory.cpp memory/pool.cpp
  opencl/loader.cpp opencl/opencl_device.cpp opencl/queue.cpp
  plan/call.cpp plan/executable.cpp plan/format.cpp plan/formula.cpp plan/validate.cpp
  support/driver_library.cpp)
add_library(skel::runtime ALIAS skel_runtime)

target_compile_features(skel_runtime PUBLIC cxx_std_20)
target_include_directories(skel_runtime PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_include_directories(skel_runtime SYSTEM PRIVATE ${SKEL_OPENCL_INCLUDE_DIR} ${SKEL_XXHASH_INCLUDE_DIR})
target_link_libraries(skel_runtime PRIVATE $<BUILD_INTERFACE:skel_settings> ${CMAKE_DL_LIBS})
# Worker threads and fork handlers outlive any dlclose, hence nodelete.
target_link_options(skel_runtime PRIVATE
  LINKER:--gc-sections LINKER:-Bsymbolic-functions LINKER:--no-undefined LINKER:-z,nodelete
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(skel_runtime PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME runtime)
