#include "runtime/cpu/cpu_device.hpp"

#include <fmt/core.h>

#include "runtime/cpu/float_environment.hpp"
#include "runtime/cpu/host_device.hpp"
#include "runtime/cpu/native_linker.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "skel/device_info.hpp"

namespace skel::runtime {
namespace {

/// Started by the first launch that needs it, and never stopped: static destructors may still launch.
std::atomic<ThreadPool*> process_pool = nullptr;

ThreadPool& thread_pool(int thread_count) {
  ThreadPool* current = process_pool.load(std::memory_order_acquire);
  if (current) return *current;
  auto fresh = std::make_unique<ThreadPool>(thread_count);
  return process_pool.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

class CpuKernel final : public LoadedKernel {
 public:
  explicit CpuKernel(std::unique_ptr<NativeCode> code) : code_(std::move(code)), entry_(code_->entry()) {}

  void launch(Device&, std::int64_t groups, std::span<const std::uint64_t> arguments) override {
    run_groups(entry_, arguments.data(), groups);
  }

 private:
  std::unique_ptr<NativeCode> code_;
  NativeEntry entry_;
};

class CpuDevice final : public HostDevice {
 public:
  explicit CpuDevice(int thread_count)
      : HostDevice(fmt::format("{}, {} thread{}", processor_fact("model name").value_or("x86-64"),
                               thread_count, thread_count > 1 ? "s" : ""),
                   parse_target(name_of(Backend::Cpu))),
        thread_count_(thread_count) {
    // A child has none of the workers, so it abandons their pool and starts its own.
    pthread_atfork(nullptr, nullptr, [] { process_pool = nullptr; });
  }

  std::shared_ptr<LoadedKernel> load(const KernelImage& image) override {
    return std::make_shared<CpuKernel>(link_native(image));
  }

  int thread_count() const { return thread_count_; }

 private:
  void describe(DeviceInfo& info) const override {
    HostDevice::describe(info);
    info.processing_elements = thread_count_;
  }

  int thread_count_;
};

CpuDevice& the_cpu() {
  static auto* const device = new CpuDevice(configured_thread_count());
  return *device;
}

}  // namespace

Device& cpu_device() { return the_cpu(); }

void run_groups(NativeEntry entry, const std::uint64_t* arguments, std::int64_t groups) {
  if (groups != 1) return thread_pool(the_cpu().thread_count()).run(entry, arguments, groups);
  const DefaultFloatEnvironment environment;
  entry(arguments, 0);
}

}  // namespace skel::runtime
