#include "runtime/opencl/loader.hpp"

#include <fmt/core.h>

#include "skel/error.hpp"

namespace skel::runtime::opencl {
namespace {

std::string_view meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE: return "the platform has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "out of device memory";
    case CL_OUT_OF_RESOURCES: return "out of resources, or an earlier kernel failed";
    case CL_OUT_OF_HOST_MEMORY: return "out of host memory";
    case CL_INVALID_COMMAND_QUEUE: return "the queue is lost, perhaps because a kernel failed";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: return "an earlier kernel or copy failed";
    case CL_INVALID_KERNEL_NAME: return "the program has no kernel of that name";
    case CL_INVALID_ARG_INDEX:
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_KERNEL_ARGS: return "the arguments do not fit the kernel";
    case CL_INVALID_WORK_GROUP_SIZE: return "the device does not take that group size";
    case CL_INVALID_GLOBAL_WORK_SIZE: return "the device does not take that many groups";
    default: return "the driver refused";
  }
}

}  // namespace

const Loader& Loader::instance() {
  static const auto* const loader = new Loader;
  return *loader;
}

void check(cl_int status, std::string_view device, std::string_view action) {
  if (status == CL_SUCCESS) return;
  const std::string message =
      fmt::format("{} could not {}: {} (OpenCL error {})", device, action, meaning_of(status), status);
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
    throw MemoryError(message);
  throw DeviceError(message);
}

}  // namespace skel::runtime::opencl
