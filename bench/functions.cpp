// Times programs whose functions are OpenCL C text, in `opencl_function` and in SkelCL, beside the same
// programs in the array language.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <skel/device_info.hpp>
#include <skel/skel.hpp>
#include <skel/skelcl.hpp>
#include <string>
#include <tuple>

#include "bench/command.hpp"
#include "bench/timing.hpp"

using namespace skel;

namespace {

using bench::print_times;
using skelcl::Matrix;
using skelcl::Vector;

/// Each gives an array.
void compare(const char* row, const auto& with_text, const auto& traced) {
  if (item(any_of(with_text() != traced()))) throw Error(fmt::format("{}: the values differ", row));
  print_times(row, [&] { eval(with_text()); }, [&] { eval(traced()); });
}

std::int64_t side_of(std::int64_t full_side, std::int64_t shrink) {
  return std::max<std::int64_t>(std::llround(full_side / std::sqrt(shrink)), 2);
}

/// Whole numbers below 100, in memory. Sums of them are exact in any order.
template <Element T>
Array<T> input(const Shape& shape, int seed) {
  const Array<T> values = cast<T>(random::integers<int>(shape, 0, 100, seed));
  eval(values);
  return values;
}

void mandelbrot(std::int64_t shrink) {
  constexpr int limit = 256;
  const auto side = side_of(4096, shrink);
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
  compare("mandelbrot", [&] { return map(text, re, im); }, [&] { return map(traced, re, im); });
}

void saxpy(std::int64_t shrink) {
  const Array x = input<float>({(1 << 27) / shrink}, 1);
  const Array y = input<float>(x.shape(), 2);
  const Vector<float> xs = to_skelcl_vector(x);
  const Vector<float> ys = to_skelcl_vector(y);
  const skelcl::Zip<float(float, float)> zip("float func(float x, float y, float a) { return a * x + y; }");
  compare("SkelCL saxpy", [&] { return to_array(zip(xs, ys, 2.5f)); }, [&] { return Array(2.5f * x + y); });
}

void dot_product(std::int64_t shrink) {
  const Array x = input<int>({(1 << 27) / shrink}, 1);
  const Array y = input<int>(x.shape(), 2);
  const Vector<int> xs = to_skelcl_vector(x);
  const Vector<int> ys = to_skelcl_vector(y);
  const skelcl::Zip<int(int, int)> multiply("int func(int x, int y) { return x * y; }");
  const skelcl::Reduce<int(int)> add("int func(int x, int y) { return x + y; }");
  compare("SkelCL dot product", [&] { return to_array(add(multiply(xs, ys))); }, [&] { return dot(x, y); });
}

/// `bound` is what the loops run to: the number itself, or the parameter `range`.
void gauss(const char* row, int reach, const std::string& bound, std::int64_t shrink) {
  const Array image = input<int>({side_of(4096, shrink), side_of(4096, shrink)}, 1);
  const Array offsets = linspace(-2.0f, 2.0f, 2 * reach + 1);
  const Array bell = exp(-offsets * offsets / 2);
  const Array weights = flatten(bell(all, newaxis) * bell / pow(sum(bell), 2));
  eval(weights);
  const Matrix<int> pixels = to_skelcl_matrix(image);
  const Vector<float> kernel = to_skelcl_vector(weights);
  const skelcl::MapOverlap<int(int)> blur("#define RANGE " + bound + R"(
    int func(input_matrix_t image, __global float* weights, int range) {
      float total = 0;
      for (int dy = -RANGE; dy <= RANGE; ++dy)
        for (int dx = -RANGE; dx <= RANGE; ++dx)
          total += getData(image, dx, dy) * weights[(dy + RANGE) * (2 * RANGE + 1) + dx + RANGE];
      return total;
    })",
                                          reach);
  const auto traced = [&](auto window) {
    Val<float> total = 0;
    for (int dy = -reach, k = 0; dy <= reach; ++dy)
      for (int dx = -reach; dx <= reach; ++dx) total += cast<float>(window(dy, dx)) * at(weights, k++);
    return cast<int>(total);
  };
  compare(
      row, [&] { return to_array(blur(pixels, kernel, reach)); },
      [&] { return stencil(traced, image, reach, border::clamp); });
}

void matrix_product(std::int64_t shrink) {
  const Array left = input<float>({side_of(4096, shrink), 512}, 1);
  const Array right = input<float>({512, side_of(4096, shrink)}, 2);
  const Matrix<float> rows = to_skelcl_matrix(left);
  const Matrix<float> columns = to_skelcl_matrix(right);
  const skelcl::AllPairs<float(float, float)> product(
      skelcl::Reduce<float(float)>("float func(float x, float y) { return x + y; }"),
      skelcl::Zip<float(float, float)>("float func(float x, float y) { return x * y; }"));
  compare(
      "SkelCL all pairs", [&] { return to_array(product(rows, columns)); },
      [&] { return all_pairs(std::plus(), 0, std::multiplies(), left, right); });
}

void run_rows(std::int64_t shrink) {
  mandelbrot(shrink);
  // SkelCL chooses among the devices that this names.
  setenv("SKEL_DEVICE", current_device().name().c_str(), 1);
  skelcl::init();
  saxpy(shrink);
  dot_product(shrink);
  gauss("SkelCL gauss 5x5", 2, "2", shrink);
  gauss("SkelCL gauss 11x11", 5, "5", shrink);
  gauss("  with run-time bounds", 5, "range", shrink);
  matrix_product(shrink);
  skelcl::terminate();
}

void report(unsigned shrink, bench::DeviceNames names) {
  bench::print_heading("OpenCL C", "arrays");
  for (const char* name : names) {
    const DeviceScope scope{name};
    const MathScope precise{Math::precise};
    constexpr std::int64_t cpu_shrink = 4;
    run_rows(shrink * (current_device().info().device_class == DeviceClass::gpu ? 1 : cpu_shrink));
  }
}

}  // namespace

int main(int argc, char** argv) { return bench::run_command({"skel-bench-functions"}, argc, argv, report); }
