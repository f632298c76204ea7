#include "runtime/opencl/queue.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/trace/span.hpp"

namespace skel::runtime::opencl {
namespace {

/// Static destructors may launch after this thread's `QueuesInUse` is gone.
thread_local bool thread_is_ending = false;

struct QueuesInUse {
  ~QueuesInUse() {
    thread_is_ending = true;
    for (Queue* queue : queues)
      if (queue->is_started()) queue->loader().finish(queue->handles().queue);
  }

  std::vector<Queue*> queues;
};

}  // namespace

const Queue::Handles& Queue::handles() {
  loader_.library.require_usable(name_);
  return handles_.get([&] { return start(); });
}

cl_context Queue::create_context() const {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(query<cl_platform_id>(CL_DEVICE_PLATFORM)),
      0};
  cl_int status = CL_SUCCESS;
  cl_context context = loader_.create_context(properties.data(), 1, &device_, nullptr, nullptr, &status);
  check(status, "create a context");
  return context;
}

Queue::Handles Queue::start() const {
  cl_context context = hardware_ ? hardware_->handles().context : create_context();
  cl_int status = CL_SUCCESS;
  const auto create_queue = [&] {
    cl_command_queue queue =
        loader_.create_queue(context, device_, trace::is_on ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    check(status, "create a queue");
    return queue;
  };

  std::vector<std::uint32_t> zeros(ticket_count);
  const std::size_t bytes = std::span(zeros).size_bytes();
  cl_mem tickets =
      loader_.create_buffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, zeros.data(), &status);
  check(status, "allocate memory");
  DriverLibrary::watch_for_exit();
  return {context, create_queue(), create_queue(), create_queue(), Buffer::wrap(to_native(tickets), bytes)};
}

void Queue::finish_before_thread_ends() {
  if (thread_is_ending) return check(loader_.finish(handles().queue), "finish its work");
  thread_local QueuesInUse in_use;
  if (std::ranges::find(in_use.queues, this) == in_use.queues.end()) in_use.queues.push_back(this);
}

std::string Queue::query_text(cl_device_info key) const {
  std::size_t size = 0;
  check(loader_.device_info(device_, key, 0, nullptr, &size), "describe itself");
  std::vector<char> text(size + 1);
  check(loader_.device_info(device_, key, size, text.data(), nullptr), "describe itself");
  return text.data();
}

}  // namespace skel::runtime::opencl
