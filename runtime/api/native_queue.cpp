#include <fmt/core.h>

#include "runtime/api/single_device.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/cuda/cuda_device.hpp"
#include "runtime/opencl/opencl_device.hpp"
#include "runtime/opencl/queue.hpp"
#include "skel/error.hpp"
#include "skel/runtime/memory.hpp"

namespace skel {

NativeQueue native_queue(Device device) {
  runtime::Device& single = api::single_device(device);
  if (single.target().backend == runtime::Backend::OpenCl) {
    const runtime::opencl::Queue::Handles& handles = runtime::opencl::queue_of(single).handles();
    return {handles.context, handles.queue};
  }
  if (single.target().backend != runtime::Backend::Cuda)
    throw DeviceError(
        fmt::format("native_queue: {} has no driver, and so no context or queue", device.name()));
  runtime::cuda::Context& context = runtime::cuda::context_of(single);
  const runtime::cuda::Context::Scope scope(context);
  runtime::cuda::ContextHandle current = nullptr;
  context.check(context.driver().get_context(&current), "give its context");
  return {current, scope.stream()};
}

}  // namespace skel
