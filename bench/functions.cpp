// Times programs whose functions are OpenCL C text beside the same programs in the array language.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <optional>
#include <skel/device_info.hpp>
#include <skel/skel.hpp>
#include <span>
#include <tuple>

#include "runtime/support/parse.hpp"

using namespace skel;

namespace {

using Program = std::function<void()>;

/// The mean of a batch of calls.
double milliseconds(const Program& program) {
  constexpr int calls = 4;
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) program();
  synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count() / calls;
}

/// The two take turns, so that a busy machine slows both alike.
void compare(const char* row, const Program& with_text, const Program& traced) {
  std::array<double, 7> text_times{};
  std::array<double, 7> traced_times{};
  for (std::size_t i = 0; i < text_times.size(); ++i) {
    text_times[i] = milliseconds(with_text);
    traced_times[i] = milliseconds(traced);
  }
  const auto median = [](std::span<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
  };
  fmt::print("{:12}{:24}{:11.3f} ms{:11.3f} ms{:8.2f}\n", current_device().name(), row, median(text_times),
             median(traced_times), median(text_times) / median(traced_times));
  std::fflush(stdout);
}

void mandelbrot(std::int64_t shrink) {
  constexpr int limit = 256;
  const auto side = std::max<std::int64_t>(std::llround(4096 / std::sqrt(shrink)), 2);
  const Array re = linspace(-2.1f, 0.7f, side);
  const Array im = linspace(-1.4f, 1.4f, side)(all, newaxis);
  const auto text = opencl_function<int(float, float)>(R"(
    int func(float re, float im) {
      float x = 0, y = 0;
      int n = 0;
      while (x * x + y * y <= 4 && n < 256) {
        const float next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
        ++n;
      }
      return n;
    })");
  const auto traced = [&](auto cx, auto cy) {
    const auto stays = [&](auto x, auto y, auto n) { return x * x + y * y <= 4 && n < limit; };
    const auto step = [&](auto x, auto y, auto n) {
      return std::tuple{x * x - y * y + cx, 2 * x * y + cy, n + 1};
    };
    return std::get<2>(while_loop(stays, step, 0.0f, 0.0f, 0));
  };
  if (item(any_of(map(text, re, im) != map(traced, re, im)))) throw Error("mandelbrot: the values differ");
  compare("mandelbrot", [&] { eval(map(text, re, im)); }, [&] { eval(map(traced, re, im)); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<unsigned> shrink = argc > 2 ? runtime::parse_unsigned(argv[1]) : std::nullopt;
  if (!shrink || *shrink == 0) {
    std::fputs("usage: skel-bench-functions SHRINK DEVICE...\n", stderr);
    return 2;
  }
  try {
    fmt::print("{:36}{:>14}{:>14}{:>8}\n", "", "OpenCL C", "arrays", "ratio");
    for (const char* name : std::span(argv + 2, argv + argc)) {
      const DeviceScope scope{name};
      const MathScope precise{Math::precise};
      constexpr std::int64_t cpu_shrink = 4;
      mandelbrot(*shrink * (current_device().info().device_class == DeviceClass::gpu ? 1 : cpu_shrink));
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skel-bench-functions: %s\n", error.what());
    return 1;
  }
}
