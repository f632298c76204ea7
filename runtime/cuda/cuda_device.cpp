#include "runtime/cuda/cuda_device.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>

#include "runtime/cuda/context.hpp"
#include "runtime/cuda/loaded_module.hpp"
#include "runtime/cuda/pinned_memory.hpp"
#include "runtime/cuda/stream.hpp"
#include "skel/device_info.hpp"
#include "skel/error.hpp"

namespace skel::runtime::cuda {
namespace {

DevicePointer pointer_to(NativeMemory memory) { return static_cast<DevicePointer>(memory); }

std::string description_of(const Context& context) {
  std::array<char, 256> name{};
  context.check(context.driver().device_name(name.data(), name.size() - 1, context.id()), "give its name");
  return name.data();
}

int attribute_of(const Context& context, Attribute attribute) {
  int value = 0;
  context.check(context.driver().device_attribute(&value, attribute, context.id()), "describe itself");
  return value;
}

Target target_of(const Context& context) {
  const auto query = [&](Attribute attribute) { return attribute_of(context, attribute); };
  return {.backend = Backend::Cuda,
          .architecture =
              fmt::format("sm_{}{}", query(Attribute::CapabilityMajor), query(Attribute::CapabilityMinor)),
          .cache_bytes = query(Attribute::L2CacheSize)};
}

class CudaMemory final : public MemorySource {
 public:
  explicit CudaMemory(std::shared_ptr<Context> context) : context_(std::move(context)) {}

  MemoryLimits limits() const override {
    std::size_t total = 0;
    context_->check(context_->driver().device_memory(&total, context_->id()), "give its memory size");
    return {.total = total, .largest_buffer = total};
  }

  NativeMemory acquire(std::size_t bytes) override {
    const Context::Scope scope(*context_);
    DevicePointer pointer{};
    const Result result = context_->driver().allocate(&pointer, bytes);
    if (result == Result::OutOfMemory) return NativeMemory::none;
    context_->check(result, "allocate memory");
    return static_cast<NativeMemory>(pointer);
  }

  void release(NativeMemory memory, std::size_t) noexcept override {
    context_->release_when_idle([&] { context_->driver().free(pointer_to(memory)); });
  }

 private:
  std::shared_ptr<Context> context_;
};

class CudaKernel final : public LoadedKernel {
 public:
  CudaKernel(Device& device, const KernelImage& image)
      : module_(device, image.code, "the kernel " + image.name),
        function_(module_.function(image.name)),
        group_size_(image.group_size) {}

  void launch(Device& device, std::int64_t groups, std::span<const std::uint64_t> arguments) override {
    Context& context = context_of(device);
    if (groups > std::numeric_limits<std::int32_t>::max())
      throw DeviceError(fmt::format("{} cannot launch {} groups at once", context.name(), groups));
    // Every parameter takes 8 bytes, so the arguments are already laid out as the driver wants them.
    std::size_t bytes = arguments.size_bytes();
    const auto key = [](LaunchKey value) { return reinterpret_cast<void*>(value); };
    std::array<void*, 5> extra{key(LaunchKey::BufferPointer), const_cast<std::uint64_t*>(arguments.data()),
                               key(LaunchKey::BufferSize), &bytes, key(LaunchKey::End)};
    const Context::Scope scope(context);
    context.check(context.driver().launch(function_, static_cast<unsigned>(groups), 1, 1, group_size_, 1, 1,
                                          0, scope.stream(), nullptr, bytes != 0 ? extra.data() : nullptr),
                  "launch a kernel");
  }

 private:
  LoadedModule module_;
  FunctionHandle function_;
  unsigned group_size_;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const std::shared_ptr<Context>& context)
      : Device(context->name(), description_of(*context), target_of(*context),
               std::make_unique<CudaMemory>(context)),
        context_(context) {}

  CudaDevice(const std::shared_ptr<Context>& context, Device& hardware, std::size_t cap)
      : Device(context->name(), hardware, std::make_unique<CudaMemory>(context), cap), context_(context) {}

  Context& context() const { return *context_; }

  std::unique_ptr<Device> make_logical(std::string name, std::size_t cap) override {
    return std::make_unique<CudaDevice>(std::make_shared<Context>(std::move(name), context_->id()), *this,
                                        cap);
  }

  Pool& host_pool() override { return pinned_pool(*context_); }
  const Buffer& tickets() override { return context_->tickets(); }
  Stream& stream(Channel channel) override { return streams_[static_cast<std::size_t>(channel)]; }

  bool reaches(Device& other) override {
    if (other.target().backend != Backend::Cuda) return false;
    context_->connect(context_of(other));
    return true;
  }

  void synchronize() override { context_->synchronize(); }
  bool is_started() const override { return context_->is_started(); }

  std::shared_ptr<LoadedKernel> load(const KernelImage& image) override {
    return std::make_shared<CudaKernel>(*this, image);
  }

 private:
  void describe(DeviceInfo& info) const override {
    const auto query = [&](Attribute attribute) { return attribute_of(*context_, attribute); };
    const auto size = [&](Attribute attribute) { return static_cast<std::size_t>(query(attribute)); };
    info.vendor = "NVIDIA Corporation";
    info.device_class = DeviceClass::gpu;
    info.is_available = !context_->driver().library.is_inherited();
    if (!info.is_available) return;
    info.local_memory_bytes = size(Attribute::SharedMemory);
    info.processing_elements = query(Attribute::Multiprocessors);
    info.clock_megahertz = query(Attribute::Kilohertz) / 1000;
    info.largest_group = size(Attribute::LargestGroup);
    info.largest_group_extents = {size(Attribute::LargestGroupX), size(Attribute::LargestGroupY),
                                  size(Attribute::LargestGroupZ)};
  }

  std::shared_ptr<Context> context_;
  std::array<CudaStream, channel_count> streams_{
      {{*context_, Channel::Main}, {*context_, Channel::Inward}, {*context_, Channel::Outward}}};
};

}  // namespace

Context& context_of(Device& device) { return static_cast<CudaDevice&>(device).context(); }

std::vector<std::unique_ptr<Device>> find_devices() {
  const Driver& driver = Driver::instance();
  int count = 0;
  driver.check(driver.device_count(&count), "cuda", "count its devices");
  std::vector<std::unique_ptr<Device>> devices;
  for (int index = 0; index < count; ++index) {
    const std::string name = fmt::format("cuda:{}", index);
    DeviceId id{};
    driver.check(driver.device_at(&id, index), name, "be opened");
    devices.push_back(std::make_unique<CudaDevice>(std::make_shared<Context>(name, id)));
  }
  return devices;
}

}  // namespace skel::runtime::cuda
