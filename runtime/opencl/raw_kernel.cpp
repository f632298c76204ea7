#include "runtime/opencl/raw_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <mutex>

#include "runtime/device/counters.hpp"
#include "runtime/opencl/kernel_info.hpp"
#include "skel/error.hpp"

namespace skel::runtime::opencl {
namespace {

class OpenClRawKernel final : public RawKernel {
 public:
  OpenClRawKernel(KernelSignature signature, OwnedKernel kernel, Queue& queue)
      : signature_(std::move(signature)),
        kernel_(std::move(kernel)),
        queue_(queue),
        own_local_bytes_(group_property<cl_ulong>(queue, kernel_.get(), CL_KERNEL_LOCAL_MEM_SIZE)),
        most_local_bytes_(queue.query<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE)) {}

  const KernelSignature& signature() const override { return signature_; }

  void launch(const Grid& grid, std::span<const RawArgument> arguments) override {
    const Loader& loader = queue_.loader();
    cl_command_queue queue = queue_.handles().queue;
    const std::optional<Extents3>& group = grid.local;
    check_local_memory(arguments);
    {
      const std::lock_guard lock(arguments_mutex_);
      for (cl_uint i = 0; i < arguments.size(); ++i) pass(i, arguments[i]);
      const cl_int status =
          loader.launch(queue, kernel_.get(), grid.rank, grid.offset.data(), grid.global.data(),
                        group ? group->data() : nullptr, 0, nullptr, nullptr);
      if (group && (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE))
        throw ArgumentError(fmt::format("{} cannot run the kernel {} with a local size of {}: it takes {}",
                                        queue_.name(), signature_.name, to_string(*group), group_limit()));
      queue_.check(status, "launch a kernel");
    }
    queue_.check(loader.flush(queue), "launch a kernel");
    queue_.finish_before_thread_ends();
    counters().launches.fetch_add(1, std::memory_order_relaxed);
  }

 private:
  std::string group_limit() const {
    return fmt::format("up to {} work-items a group",
                       group_property<std::size_t>(queue_, kernel_.get(), CL_KERNEL_WORK_GROUP_SIZE));
  }

  /// Some drivers end the process if there is too little.
  void check_local_memory(std::span<const RawArgument> arguments) const {
    std::size_t bytes = own_local_bytes_;
    for (const RawArgument& argument : arguments)
      if (const auto* local = std::get_if<LocalBytes>(&argument))
        bytes += std::min(local->count, most_local_bytes_ + 1);
    if (bytes > most_local_bytes_)
      throw ArgumentError(fmt::format("the kernel {} needs more local memory than the {} bytes that {} has",
                                      signature_.name, most_local_bytes_, queue_.name()));
  }

  void pass(cl_uint position, const RawArgument& argument) {
    const auto set = std::bind_front(queue_.loader().set_argument, kernel_.get(), position);
    cl_int status = CL_SUCCESS;
    if (const auto* memory = std::get_if<RawMemory>(&argument))
      status = set(sizeof memory->start, &memory->start);
    else if (const auto* local = std::get_if<LocalBytes>(&argument))
      status = set(std::max<std::size_t>(local->count, 1), nullptr);
    else if (const auto* bytes = std::get_if<std::span<const std::byte>>(&argument))
      status = set(bytes->size(), bytes->data());
    if (status == CL_SUCCESS) return;
    const Parameter& parameter = signature_.parameters[position];
    throw ArgumentError(
        fmt::format("argument {} of the kernel {} does not fit its parameter, {} {} (OpenCL error {})",
                    position, signature_.name, parameter.type.name, parameter.name, status));
  }

  KernelSignature signature_;
  OwnedKernel kernel_;
  Queue& queue_;
  std::size_t own_local_bytes_;
  std::size_t most_local_bytes_;
  /// A kernel object holds its arguments until the launch is queued.
  std::mutex arguments_mutex_;
};

}  // namespace

std::unique_ptr<RawKernel> make_raw_kernel(KernelSignature signature, OwnedKernel kernel, Queue& queue) {
  return std::make_unique<OpenClRawKernel>(std::move(signature), std::move(kernel), queue);
}

}  // namespace skel::runtime::opencl
