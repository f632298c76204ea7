#include "runtime/opencl/opencl_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <mutex>

#include "runtime/opencl/program.hpp"
#include "runtime/opencl/stream.hpp"
#include "skel/device_info.hpp"
#include "skel/error.hpp"

namespace skel::runtime::opencl {
namespace {

bool has_float_features(const Queue& queue, cl_device_fp_config features) {
  return (queue.query<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & features) == features;
}

/// A device has three dimensions or more.
std::array<std::size_t, 16> group_extents_of(const Queue& queue) {
  return queue.query<std::array<std::size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
}

/// The loader would jump through a null pointer for a call that an older platform lacks.
bool is_supported(const Queue& queue) {
  const std::string version = queue.query_text(CL_DEVICE_VERSION);
  return !version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1") &&
         queue.query<cl_bool>(CL_DEVICE_AVAILABLE) && queue.query<cl_bool>(CL_DEVICE_ENDIAN_LITTLE);
}

Target target_of(const Queue& queue) {
  Target target{.backend = Backend::OpenCl};
  const auto lower_to = [](int& limit, std::size_t bound) {
    limit = static_cast<int>(std::min<std::size_t>(limit, bound));
  };
  lower_to(target.max_arguments, queue.query<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE) / sizeof(cl_ulong));
  lower_to(target.max_group_size, queue.query<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
  lower_to(target.max_group_size, group_extents_of(queue).front());
  if (const auto cache = queue.query<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE); cache != 0)
    target.cache_bytes = static_cast<std::int64_t>(cache);
  target.has_double = queue.query_text(CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos;
  // The `fma` built-in is correctly rounded on every device, in hardware or not.
  target.has_exact_float =
      has_float_features(queue, CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
  return target;
}

class OpenClMemory final : public MemorySource {
 public:
  explicit OpenClMemory(std::shared_ptr<Queue> queue)
      : queue_(std::move(queue)),
        limits_{.total = queue_->query<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
                .largest_buffer = queue_->query<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)} {}

  MemoryLimits limits() const override { return limits_; }

  NativeMemory acquire(std::size_t bytes) override {
    const Loader& loader = queue_->loader();
    const Queue::Handles& handles = queue_->handles();
    cl_int status = CL_SUCCESS;
    // The size class may round past the limit, which no buffer's own size does.
    cl_mem memory = loader.create_buffer(handles.context, CL_MEM_READ_WRITE,
                                         std::min(bytes, limits_.largest_buffer), nullptr, &status);
    if (status == CL_SUCCESS) {
      // Platforms allocate at a buffer's first use. Use it now, while the pool can still make room.
      // NVIDIA's driver crashes on a migration while other threads queue work, so this is a write.
      constexpr std::byte zero{};
      status = loader.write(handles.inward, memory, CL_TRUE, 0, sizeof zero, &zero, 0, nullptr, nullptr);
      // In OpenCL 1.2 a blocking write may still be on its way, and could land on a kernel's result.
      if (status == CL_SUCCESS) status = loader.finish(handles.inward);
      if (status == CL_SUCCESS) return to_native(memory);
      loader.release_buffer(memory);
    }
    if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_OUT_OF_RESOURCES &&
        status != CL_OUT_OF_HOST_MEMORY)
      queue_->check(status, "allocate memory");
    return NativeMemory::none;
  }

  void release(NativeMemory memory, std::size_t) noexcept override {
    const Loader& loader = queue_->loader();
    if (!loader.library.accepts_releases()) return;
    // Queued work would keep the memory, and the pool may be about to ask for it again.
    loader.finish(queue_->handles().queue);
    loader.release_buffer(to_handle(memory));
  }

 private:
  std::shared_ptr<Queue> queue_;
  MemoryLimits limits_;
};

class OpenClKernel final : public LoadedKernel {
 public:
  // Some platforms print their warnings unless given -w.
  OpenClKernel(Queue& queue, const KernelImage& image)
      : group_size_(image.group_size),
        kernel_(Program::from_text_or_cache(queue, image.code, "-w", "the kernel " + image.name)
                    .kernel(image.name)) {}

  void launch(Device& device, std::int64_t groups, std::span<const std::uint64_t> arguments) override {
    static_assert(sizeof(cl_mem) == sizeof(std::uint64_t), "buffers and values are passed alike");
    Queue& queue = queue_of(device);
    const Loader& loader = queue.loader();
    cl_command_queue handle = queue.handles().queue;
    const std::size_t lanes = static_cast<std::size_t>(groups) * group_size_;
    {
      const std::lock_guard lock(arguments_mutex_);
      for (cl_uint i = 0; i < arguments.size(); ++i)
        queue.check(loader.set_argument(kernel_.get(), i, sizeof arguments[i], &arguments[i]),
                    "pass an argument");
      queue.check(loader.launch(handle, kernel_.get(), 1, nullptr, &lanes, &group_size_, 0, nullptr, nullptr),
                  "launch a kernel");
    }
    queue.check(loader.flush(handle), "launch a kernel");
    queue.finish_before_thread_ends();
  }

 private:
  std::size_t group_size_;
  OwnedKernel kernel_;
  /// A kernel object holds its arguments until the launch is queued.
  std::mutex arguments_mutex_;
};

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(const std::shared_ptr<Queue>& queue)
      : Device(queue->name(), queue->query_text(CL_DEVICE_NAME), target_of(*queue),
               std::make_unique<OpenClMemory>(queue)),
        queue_(queue) {}

  OpenClDevice(const std::shared_ptr<Queue>& queue, Device& hardware, std::size_t cap)
      : Device(queue->name(), hardware, std::make_unique<OpenClMemory>(queue), cap), queue_(queue) {}

  Queue& queue() const { return *queue_; }

  std::unique_ptr<Device> make_logical(std::string name, std::size_t cap) override {
    return std::make_unique<OpenClDevice>(std::make_shared<Queue>(std::move(name), *queue_), *this, cap);
  }

  const Buffer& tickets() override { return queue_->handles().tickets; }
  Stream& stream(Channel channel) override { return streams_[static_cast<std::size_t>(channel)]; }
  bool reaches(Device& other) override { return &other.hardware() == &hardware(); }
  bool is_started() const override { return queue_->is_started(); }

  std::shared_ptr<LoadedKernel> load(const KernelImage& image) override {
    return std::make_shared<OpenClKernel>(*queue_, image);
  }

 private:
  void describe(DeviceInfo& info) const override {
    const auto type = queue_->query<cl_device_type>(CL_DEVICE_TYPE);
    info.vendor = queue_->query_text(CL_DEVICE_VENDOR);
    info.device_class = (type & CL_DEVICE_TYPE_GPU) != 0   ? DeviceClass::gpu
                        : (type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceClass::cpu
                                                           : DeviceClass::fpga;
    info.is_available = !queue_->loader().library.is_inherited();
    info.local_memory_bytes = queue_->query<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
    info.processing_elements = static_cast<int>(queue_->query<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS));
    info.clock_megahertz = static_cast<int>(queue_->query<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY));
    info.largest_group = queue_->query<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    const auto extents = group_extents_of(*queue_);
    info.largest_group_extents = {extents[0], extents[1], extents[2]};
  }

  std::shared_ptr<Queue> queue_;
  std::array<OpenClStream, channel_count> streams_{
      {{*queue_, Channel::Main}, {*queue_, Channel::Inward}, {*queue_, Channel::Outward}}};
};

/// The results of an OpenCL call that takes a capacity, an array and a count. An error means none.
template <class Id, class List>
std::vector<Id> list_all(const List& list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Id> ids(count);
  if (count != 0 && list(count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

}  // namespace

Queue& queue_of(Device& device) { return static_cast<OpenClDevice&>(device).queue(); }

std::vector<std::unique_ptr<Device>> find_devices() {
  const Loader& loader = Loader::instance();
  const std::vector platforms = list_all<cl_platform_id>(loader.platforms);
  if (platforms.empty()) throw DeviceError("no OpenCL platform is installed; pocl-opencl-icd is one");

  std::vector<cl_device_id> ids;
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
    for (cl_platform_id platform : platforms) {
      // A simulator may claim every type.
      for (cl_device_id id : list_all<cl_device_id>(std::bind_front(loader.devices, platform, type)))
        if (std::ranges::count(ids, id) == 0) ids.push_back(id);
    }
  }

  std::vector<std::unique_ptr<Device>> devices;
  devices.reserve(ids.size());
  for (cl_device_id id : ids) {
    try {
      const auto queue = std::make_shared<Queue>(fmt::format("opencl:{}", devices.size()), id);
      if (is_supported(*queue)) devices.push_back(std::make_unique<OpenClDevice>(queue));
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): it must not hide the other devices.
    }
  }
  return devices;
}

}  // namespace skel::runtime::opencl
