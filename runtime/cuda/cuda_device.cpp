#include "runtime/cuda/cuda_device.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>

#include "runtime/cuda/context.hpp"
#include "runtime/device/counters.hpp"
#include "skel/error.hpp"

namespace skel::runtime::cuda {
namespace {

DevicePointer pointer_to(NativeMemory memory) { return static_cast<DevicePointer>(memory); }

std::string description_of(const Context& context) {
  std::array<char, 256> name{};
  context.check(context.driver().device_name(name.data(), name.size() - 1, context.id()), "give its name");
  return name.data();
}

Target target_of(const Context& context) {
  const auto query = [&](Attribute attribute) {
    int value = 0;
    context.check(context.driver().device_attribute(&value, attribute, context.id()), "describe itself");
    return value;
  };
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
  /// Throws `MemoryError` if the code does not fit on the device.
  CudaKernel(Context& context, const KernelImage& image) : context_(context), group_size_(image.group_size) {
    const Driver& driver = context.driver();
    const Context::Scope scope(context);
    std::string log(8192, '\0');
    std::array options{JitOption::ErrorLogBuffer, JitOption::ErrorLogBufferSize};
    std::array<void*, 2> settings{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    Result result =
        driver.load_module(&module_, image.code.c_str(), options.size(), options.data(), settings.data());
    if (result == Result::Success) {
      result = driver.find_function(&function_, module_, image.name.c_str());
      if (result == Result::Success) return;
      driver.unload_module(module_);
    }
    if (result == Result::OutOfMemory) context.check(result, "load a kernel");
    throw CompileError(fmt::format("{} could not load the kernel {}: {}\n{}", context.name(), image.name,
                                   driver.describe(result), log.c_str()));
  }

  ~CudaKernel() override {
    context_.release_when_idle([&] { context_.driver().unload_module(module_); });
  }
  CudaKernel(const CudaKernel&) = delete;
  CudaKernel& operator=(const CudaKernel&) = delete;

  void launch(std::int64_t groups, std::span<const std::uint64_t> arguments) override {
    if (groups > std::numeric_limits<std::int32_t>::max())
      throw DeviceError(fmt::format("{} cannot launch {} groups at once", context_.name(), groups));
    // Every parameter takes 8 bytes, so the arguments are already laid out as the driver wants them.
    std::size_t bytes = arguments.size_bytes();
    const auto key = [](LaunchKey value) { return reinterpret_cast<void*>(value); };
    std::array<void*, 5> extra{key(LaunchKey::BufferPointer), const_cast<std::uint64_t*>(arguments.data()),
                               key(LaunchKey::BufferSize), &bytes, key(LaunchKey::End)};
    const Context::Scope scope(context_);
    context_.check(context_.driver().launch(function_, static_cast<unsigned>(groups), 1, 1, group_size_, 1, 1,
                                            0, scope.stream(), nullptr, bytes != 0 ? extra.data() : nullptr),
                   "launch a kernel");
  }

 private:
  Context& context_;
  unsigned group_size_;
  ModuleHandle module_ = nullptr;
  FunctionHandle function_ = nullptr;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const std::shared_ptr<Context>& context)
      : Device(context->name(), description_of(*context), target_of(*context),
               std::make_unique<CudaMemory>(context)),
        context_(context) {}

  const Buffer& tickets() override { return context_->tickets(); }

  void clear(const Buffer& buffer) override {
    if (buffer.size() == 0) return;
    const Context::Scope scope(*context_);
    context_->check(context_->driver().fill_words(pointer_to(buffer.native()), 0,
                                                  buffer.size() / sizeof(std::uint32_t), scope.stream()),
                    "clear memory");
  }

  void write(const Buffer& to, std::span<const std::byte> from) override {
    if (from.empty()) return;
    context_->write(pointer_to(to.native()), from);
    counters().count_transfer(from.size());
  }

  void read(const Buffer& from, std::span<std::byte> to) override {
    if (to.empty()) return synchronize();
    context_->read(pointer_to(from.native()), to);
    counters().count_transfer(to.size());
  }

  void synchronize() override { context_->synchronize(); }
  bool is_started() const override { return context_->is_started(); }

  std::shared_ptr<LoadedKernel> load(const KernelImage& image) override {
    try {
      return std::make_shared<CudaKernel>(*context_, image);
    } catch (const MemoryError&) {
      pool().trim(0);
      return std::make_shared<CudaKernel>(*context_, image);
    }
  }

 private:
  std::shared_ptr<Context> context_;
};

}  // namespace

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
