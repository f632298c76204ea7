// Times what skelc made of examples/aot beside the same source through the JIT.

#include <kernels.h>

#include <cmath>
#include <skel/runtime.hpp>
#include <tuple>

#include "bench/command.hpp"
#include "bench/timing.hpp"
#include "examples/aot/kernels.hpp"

using namespace skel;
using namespace skel::bench;

namespace {

constexpr int limit = 256;

/// Before anything else in the process, so that it also opens the device.
void first_call() {
  std::array<std::int64_t, 2> shape{48, 100};
  std::vector<float> values(shape[0] * shape[1]);
  const DLTensor x{.data = values.data(),
                   .device = {kDLCPU, 0},
                   .ndim = 2,
                   .dtype = {kDLFloat, 32, 1},
                   .shape = shape.data()};
  const auto call = [&] {
    DLManagedTensor* result = nullptr;
    if (const skel_status status = kernels_softmax(&x, &result); status.code != SKEL_OK)
      throw Error(status.message);
    result->deleter(result);
  };
  const double first = milliseconds(call, 1);
  fmt::print("The first call on the CPU adds {:.3f} ms\n", first - milliseconds(call, 1));
}

Array<float> stored(const Array<float>& x) {
  eval(x);
  return x;
}

template <class AheadOfTime, class Jit>
void compare(const std::string& row, int calls, const AheadOfTime& ahead_of_time, const Jit& jit) {
  if (ahead_of_time().buffer.read() != to_vector(jit())) throw Error(row + ": the values differ");
  print_times(row, [&] { ahead_of_time(); }, [&] { eval(jit()); }, calls);
}

void run_rows(std::int64_t height, std::int64_t width, int calls) {
  const std::string size = fmt::format(" {}x{}", height, width);
  const Array rgb = stored(random::uniform<float>({height, width, 3}, 1));
  const Tensor<float, 3> pixels(to_buffer(rgb), {height, width, 3});
  compare("edges" + size, calls, [&] { return kernels::edges(pixels); }, [&] { return edges(rgb); });

  const Array x = stored(random::uniform<float>({height, width}, 2));
  const Tensor<float, 2> rows(to_buffer(x), {height, width});
  compare("softmax" + size, calls, [&] { return kernels::softmax(rows); }, [&] { return softmax(x); });

  const Array re = stored(linspace(-2.1f, 0.7f, width));
  const Array im = stored(linspace(-1.4f, 1.4f, height));
  const auto escape = [real = to_buffer(re), imaginary = to_buffer(im)] {
    return kernels::mandelbrot(real, imaginary, limit);
  };
  compare("mandelbrot" + size, calls, escape, [&] { return mandelbrot(re, im, limit); });
  const auto traced = [](auto cx, auto cy) {
    const auto stays = [](auto zx, auto zy, auto n) { return n < limit && zx * zx + zy * zy <= 4; };
    const auto step = [&](auto zx, auto zy, auto n) {
      return std::tuple{zx * zx - zy * zy + cx, 2 * zx * zy + cy, n + 1};
    };
    return std::get<2>(while_loop(stays, step, 0.0f, 0.0f, 0));
  };
  compare("  beside a lambda", calls, escape, [&] { return map(traced, re, im(all, newaxis)); });
}

void report(unsigned shrink, DeviceNames names) {
  first_call();
  print_heading("skelc", "JIT");
  for (const char* name : names) {
    const DeviceScope scope{name};
    const MathScope precise{Math::precise};
    const bool is_gpu = current_device().info().device_class == DeviceClass::gpu;
    const double scale = std::sqrt(shrink) * (is_gpu ? 1 : 2);
    const auto scaled = [&](double extent) { return std::llround(extent / scale) + 2; };
    run_rows(scaled(5998), scaled(7998), 4);
    run_rows(scaled(1077), scaled(1917), 10);
    run_rows(90, 150, 200);
  }
}

}  // namespace

int main(int argc, char** argv) { return run_command({"skel-bench-aot"}, argc, argv, report); }
