#include "runtime/interop/drivers.hpp"

#include <fmt/core.h>

#include "runtime/cuda/context.hpp"
#include "runtime/cuda/cuda_device.hpp"
#include "runtime/opencl/opencl_device.hpp"
#include "runtime/opencl/queue.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

enum class Leader : bool { Caller, Skel };

void order(cuda::Context& context, cuda::StreamHandle theirs, Leader leader) {
  const cuda::Driver& driver = context.driver();
  const cuda::Context::Scope scope(context);
  cuda::StreamHandle ours = scope.stream();
  if (theirs == ours) return;
  cuda::EventHandle event = nullptr;
  context.check(driver.create_event(&event, cuda::EventFlags::NoTiming), "create an event");
  cuda::Result result = driver.record_event(event, leader == Leader::Skel ? ours : theirs);
  if (result == cuda::Result::Success)
    result = driver.await_event(leader == Leader::Skel ? theirs : ours, event, 0);
  driver.destroy_event(event);
  context.check(result, "order its work with the caller's stream, which must be of its primary context");
}

void order(opencl::Queue& queue, cl_command_queue theirs, Leader leader) {
  const opencl::Loader& loader = queue.loader();
  cl_command_queue ours = queue.handles().queue;
  if (theirs == ours) return;
  cl_command_queue first = leader == Leader::Skel ? ours : theirs;
  cl_event event = nullptr;
  cl_int status = loader.mark(first, 0, nullptr, &event);
  if (status == CL_SUCCESS) status = loader.flush(first);
  if (status == CL_SUCCESS) status = loader.barrier(first == ours ? theirs : ours, 1, &event, nullptr);
  if (event) loader.release_event(event);
  queue.check(status, "order its work with the caller's queue, which must be of native_queue's context");
}

void order(Device& device, NativeHandle stream, Leader leader) {
  if (device.target().backend == Backend::Cuda)
    order(cuda::context_of(device), stream.as<cuda::StreamHandle>(), leader);
  if (device.target().backend == Backend::OpenCl)
    order(opencl::queue_of(device), stream.as<cl_command_queue>(), leader);
}

void check_pointer(cuda::Context& context, NativeMemory memory) {
  const cuda::Context::Scope scope(context);
  cuda::DevicePointer address{};
  const cuda::Result result = context.driver().pointer_attribute(
      &address, cuda::PointerAttribute::DeviceAddress, static_cast<cuda::DevicePointer>(memory));
  // A kernel that read it would ruin the context for the whole process.
  if (result == cuda::Result::InvalidValue)
    throw ArgumentError(fmt::format("the address {:#x} is not memory that {} can reach",
                                    static_cast<std::uintptr_t>(memory), context.name()));
  context.check(result, "describe the caller's memory");
}

template <class T>
T property_of(opencl::Queue& queue, cl_mem memory, cl_mem_info key) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression,bugprone-multi-level-implicit-pointer-conversion): handles.
  const cl_int status = queue.loader().memory_info(memory, key, sizeof value, &value, nullptr);
  queue.check(status, "describe the caller's memory");
  return value;
}

void check_object(opencl::Queue& queue, cl_mem memory, std::size_t bytes) {
  cl_context context = queue.handles().context;
  if (property_of<cl_context>(queue, memory, CL_MEM_CONTEXT) != context)
    throw ArgumentError(fmt::format(
        "its cl_mem is of another context; create it in native_queue(\"{}\").context", queue.name()));
  if (const auto size = property_of<std::size_t>(queue, memory, CL_MEM_SIZE); size < bytes)
    throw ArgumentError(fmt::format("it reaches over {} bytes, but its cl_mem has {}", bytes, size));
}

}  // namespace

void check_with_driver(Device& device, NativeMemory memory, std::size_t bytes) {
  if (device.target().backend == Backend::Cuda) check_pointer(cuda::context_of(device), memory);
  if (device.target().backend == Backend::OpenCl)
    check_object(opencl::queue_of(device), opencl::to_handle(memory), bytes);
}

void take_over_from(const CallersStream& stream, Device& device) {
  if (stream) order(device, *stream, Leader::Caller);
}

void hand_over_to(const CallersStream& stream, Device& device) {
  if (stream)
    order(device, *stream, Leader::Skel);
  else
    device.synchronize();
}

}  // namespace skel::runtime
