#include "runtime/cpu/cpu_device.hpp"

#include <fmt/core.h>

#include <fstream>

#include "runtime/cpu/float_environment.hpp"
#include "runtime/cpu/host_device.hpp"
#include "runtime/cpu/native_linker.hpp"
#include "runtime/cpu/thread_pool.hpp"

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

std::string processor_name() {
  std::ifstream report("/proc/cpuinfo");
  for (std::string line; std::getline(report, line);)
    if (const std::size_t colon = line.find(": "); line.starts_with("model name") && colon != line.npos)
      return line.substr(colon + 2);
  return "x86-64";
}

class CpuKernel final : public LoadedKernel {
 public:
  CpuKernel(std::unique_ptr<NativeCode> code, int thread_count)
      : code_(std::move(code)), entry_(code_->entry()), thread_count_(thread_count) {}

  void launch(std::int64_t groups, std::span<const std::uint64_t> arguments) override {
    if (groups > 1) return thread_pool(thread_count_).run(entry_, arguments.data(), groups);
    const DefaultFloatEnvironment environment;
    entry_(arguments.data(), 0);
  }

 private:
  std::unique_ptr<NativeCode> code_;
  NativeEntry entry_;
  int thread_count_;
};

class CpuDevice final : public HostDevice {
 public:
  explicit CpuDevice(int thread_count)
      : HostDevice(
            fmt::format("{}, {} thread{}", processor_name(), thread_count, thread_count > 1 ? "s" : ""),
            parse_target(name_of(Backend::Cpu))),
        thread_count_(thread_count) {
    // A child has none of the workers, so it abandons their pool and starts its own.
    pthread_atfork(nullptr, nullptr, [] { process_pool = nullptr; });
  }

  std::shared_ptr<LoadedKernel> load(const KernelImage& image) override {
    return std::make_shared<CpuKernel>(link_native(image), thread_count_);
  }

 private:
  int thread_count_;
};

}  // namespace

Device& cpu_device() {
  static auto* const device = new CpuDevice(configured_thread_count());
  return *device;
}

}  // namespace skel::runtime
