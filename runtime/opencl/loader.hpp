#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string_view>

#include "runtime/support/driver_library.hpp"

namespace skel::runtime::opencl {

// clang-format off
#define SKEL_OPENCL_FUNCTIONS(X)                   \
  X(platforms,       clGetPlatformIDs)             \
  X(platform_info,   clGetPlatformInfo)            \
  X(devices,         clGetDeviceIDs)               \
  X(device_info,     clGetDeviceInfo)              \
  X(create_context,  clCreateContext)              \
  X(create_queue,    clCreateCommandQueue)         \
  X(flush,           clFlush)                      \
  X(finish,          clFinish)                     \
  X(create_buffer,   clCreateBuffer)               \
  X(release_buffer,  clReleaseMemObject)           \
  X(memory_info,     clGetMemObjectInfo)           \
  X(fill,            clEnqueueFillBuffer)          \
  X(write,           clEnqueueWriteBuffer)         \
  X(read,            clEnqueueReadBuffer)          \
  X(copy,            clEnqueueCopyBuffer)          \
  X(write_rows,      clEnqueueWriteBufferRect)     \
  X(read_rows,       clEnqueueReadBufferRect)      \
  X(copy_rows,       clEnqueueCopyBufferRect)      \
  X(mark,            clEnqueueMarkerWithWaitList)  \
  X(barrier,         clEnqueueBarrierWithWaitList) \
  X(event_info,      clGetEventInfo)               \
  X(event_time,      clGetEventProfilingInfo)      \
  X(wait_for_events, clWaitForEvents)              \
  X(release_event,   clReleaseEvent)               \
  X(create_program,  clCreateProgramWithSource)    \
  X(load_program,    clCreateProgramWithBinary)    \
  X(program_info,    clGetProgramInfo)             \
  X(build_program,   clBuildProgram)               \
  X(build_info,      clGetProgramBuildInfo)        \
  X(release_program, clReleaseProgram)             \
  X(create_kernel,   clCreateKernel)               \
  X(kernel_info,     clGetKernelInfo)              \
  X(argument_info,   clGetKernelArgInfo)           \
  X(group_info,      clGetKernelWorkGroupInfo)     \
  X(release_kernel,  clReleaseKernel)              \
  X(set_argument,    clSetKernelArg)               \
  X(launch,          clEnqueueNDRangeKernel)
// clang-format on

/// The ICD loader, through which every OpenCL platform is reached.
struct Loader {
  /// Throws `DeviceError` if it is not installed.
  static const Loader& instance();

  DriverLibrary library{"libOpenCL.so.1", "install an OpenCL loader, such as ocl-icd-libopencl1"};
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name being declared.
#define SKEL_OPENCL_MEMBER(member, symbol) \
  DriverFunction<decltype(symbol)> member = library.find<decltype(symbol)>(#symbol);
  // NOLINTEND(bugprone-macro-parentheses)
  SKEL_OPENCL_FUNCTIONS(SKEL_OPENCL_MEMBER)
#undef SKEL_OPENCL_MEMBER
};
#undef SKEL_OPENCL_FUNCTIONS

/// Throws `MemoryError` or `DeviceError` unless `status` is a success. `action` reads as "launch a kernel".
void check(cl_int status, std::string_view device, std::string_view action);

}  // namespace skel::runtime::opencl
