// Times the launch of an empty kernel through skel, beside the same launch through the bare driver.

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <skel/runtime.hpp>

#include "bench/timing.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/cuda/loaded_module.hpp"
#include "runtime/opencl/opencl_device.hpp"
#include "runtime/opencl/program.hpp"

using namespace skel;

namespace {

constexpr const char* source =
    "kernel void empty(global float* out, global const float* in, float factor) {}";
constexpr const char* ptx = R"(
  .version 6.3
  .target sm_52
  .address_size 64
  .visible .entry empty(.param .u64 out, .param .u64 in, .param .f32 factor) { ret; })";
constexpr std::size_t work_items = 64;

/// In microseconds a launch: the best of several batches, each with one wait at its end.
double time_of(Device device, const bench::Work& launch) {
  return 1000 * bench::least_milliseconds<9>(launch, 2000, device);
}

double bare_cuda(Device device, NativeHandle out, NativeHandle in, float factor) {
  namespace cuda = runtime::cuda;
  const cuda::LoadedModule module(api::runtime_device(device), ptx, "the empty kernel");
  cuda::Context& context = module.context();
  const cuda::Context::Scope scope(context);
  const cuda::FunctionHandle function = module.function("empty");
  std::array<void*, 3> arguments{&out, &in, &factor};
  return time_of(device, [&] {
    context.check(context.driver().launch(function, 1, 1, 1, work_items, 1, 1, 0, scope.stream(),
                                          arguments.data(), nullptr),
                  "launch a kernel");
  });
}

/// Like CUDA's, each launch is sent to the device at once.
double bare_opencl(Device device, NativeHandle out, NativeHandle in, float factor) {
  namespace opencl = runtime::opencl;
  opencl::Queue& queue = opencl::queue_of(api::runtime_device(device));
  const opencl::Loader& loader = queue.loader();
  const opencl::OwnedKernel kernel =
      opencl::Program::from_text(queue, source, "", "the empty kernel").kernel("empty");
  loader.set_argument(kernel.get(), 0, sizeof out, &out);
  loader.set_argument(kernel.get(), 1, sizeof in, &in);
  loader.set_argument(kernel.get(), 2, sizeof factor, &factor);
  cl_command_queue handle = queue.handles().queue;
  return time_of(device, [&] {
    queue.check(
        loader.launch(handle, kernel.get(), 1, nullptr, &work_items, &work_items, 0, nullptr, nullptr),
        "launch a kernel");
    loader.flush(handle);
  });
}

void report(Device device) {
  constexpr float factor = 2;
  const Buffer<float> out(device, work_items);
  const Buffer<float> in(device, work_items);
  const Kernel kernel = Program(source, {.device = device}).kernel("empty", out, in, factor);
  const double own = time_of(device, [&] { kernel.launch({.global = work_items, .local = work_items}); });
  fmt::print("{:12}{:9.2f} us", device.name(), own);
  if (device.kind() != DeviceKind::cpu) {
    const double bare = (device.kind() == DeviceKind::cuda ? bare_cuda : bare_opencl)(device, out.native(),
                                                                                      in.native(), factor);
    fmt::print("{:9.2f} us{:+9.2f} us", bare, own - bare);
  }
  fmt::print("\n");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw Error("give one or more devices");
  fmt::print("{:12}{:>12}{:>12}{:>12}\n", "", "skel", "driver", "difference");
  for (const char* name : std::span(argv + 1, argv + argc)) report(device(name).members().front());
} catch (const std::exception& error) {
  std::fprintf(stderr, "skel-bench-launch: %s\n", error.what());
  return 1;
}
