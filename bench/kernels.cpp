// Times ordinary OpenCL C kernels on skel's own back ends, beside an OpenCL driver for the same class of
// device, and checks that the two agree.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <skel/runtime.hpp>

#include "bench/timing.hpp"

using namespace skel;

namespace {

/// Inputs are small whole numbers, so results are exact unless `is_exact` says otherwise.
struct Workload {
  std::string name;
  /// The body of a kernel with parameters `out`, `a`, `b` and `n`. Each buffer has `n * n` floats.
  std::string body;
  Launch shape;
  bool is_exact = true;
};

Workload tiled_product(int n, int tile) {
  return {fmt::format("tiled product {0}x{0}", tile),
          fmt::format("enum {{ T = {} }};", tile) + R"(
    local float left[T][T], right[T][T];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k += T) {
      left[y][x] = a[row * n + k + x];
      right[y][x] = b[(k + y) * n + column];
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int i = 0; i < T; ++i) sum += left[y][i] * right[i][x];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;)",
          {.global = {n, n}, .local = {tile, tile}}};
}

std::vector<Workload> workloads(int n) {
  const Launch flat{.global = n * n};
  const Launch in_groups{.global = n * n, .local = 256};
  const Launch in_tiles{.global = {n, n}, .local = {16, 16}};
  return {
      tiled_product(n, 16),
      tiled_product(n, 8),
      tiled_product(n, 32),
      {"plain product",
       R"(
        uint column = get_global_id(0), row = get_global_id(1);
        float sum = 0;
        for (uint k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
        out[row * n + column] = sum;)",
       {.global = {n, n / 8}, .local = {16, 16}}},
      {"one work-item", "out[0] = a[0];", {.global = 1}},
      {"saxpy", "int i = get_global_id(0); if (i < n * n - 3) out[i] = 2 * a[i] + b[i];", in_groups},
      {"saxpy, odd size", "size_t i = get_global_id(0); out[i] = 2 * a[i] + b[i];", {.global = n * n - 3}},
      {"saxpy, float4",
       "int i = get_global_id(0); vstore4(2 * vload4(i, a) + vload4(i, b), i, out);",
       {.global = n * n / 4}},
      {"grid-stride loop",
       "for (int i = get_global_id(0); i < n * n; i += get_global_size(0)) out[i] = a[i] * b[i];",
       {.global = 16 * n, .local = 64}},
      {"three channels",
       R"(
        int i = get_global_id(0);
        for (int c = 0; c < 3; ++c) out[3 * i + c] = a[3 * i + 2 - c] + b[i];)",
       {.global = n * n / 4}},
      {"tree reduction", R"(
        local float partial[256];
        uint id = get_local_id(0);
        partial[id] = a[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
          if (id < step) partial[id] += partial[id + step];
          barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (id == 0) out[get_group_id(0)] = partial[0];)",
       in_groups},
      {"scan in groups", R"(
        local float sums[256];
        int id = get_local_id(0);
        sums[id] = a[get_global_id(0)];
        for (int step = 1; step < 256; step *= 2) {
          barrier(CLK_LOCAL_MEM_FENCE);
          float before = id >= step ? sums[id - step] : 0;
          barrier(CLK_LOCAL_MEM_FENCE);
          sums[id] += before;
        }
        out[get_global_id(0)] = sums[id];)",
       in_groups},
      {"histogram", R"(
        local int bins[256];
        bins[get_local_id(0)] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&bins[(int)a[get_global_id(0)]]);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = bins[get_local_id(0)];)",
       in_groups},
      {"stencil, guarded", R"(
        int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
        if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
        out[i] = a[i - 1] + a[i + 1] + a[i - n] + a[i + n] - 4 * a[i];)",
       in_tiles},
      {"stencil, clamped", R"(
        int x = get_global_id(0) % n, y = get_global_id(0) / n;
        float sum = 0;
        for (int dy = -1; dy <= 1; ++dy)
          for (int dx = -1; dx <= 1; ++dx) sum += a[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
        out[y * n + x] = sum;)",
       flat},
      {"plain transpose", "int x = get_global_id(0), y = get_global_id(1); out[x * n + y] = a[y * n + x];",
       in_tiles},
      {"tiled transpose", R"(
        local float tile[16][17];
        int x = get_local_id(0), y = get_local_id(1), left = 16 * get_group_id(0), top = 16 * get_group_id(1);
        tile[y][x] = a[(top + y) * n + left + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[(left + y) * n + top + x] = tile[x][y];)",
       in_tiles},
      {"row sums",
       R"(
        int row = get_global_id(0);
        float sum = 0;
        for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k];
        out[row] = sum;)",
       {.global = n}},
      {"mandelbrot",
       R"(
        float2 c = (float2)(get_global_id(0), get_global_id(1)) * 3 / n - (float2)(2, 1.5f), z = 0;
        int steps = 0;
        for (; steps < 100 && dot(z, z) < 4; ++steps) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
        out[get_global_id(1) * n + get_global_id(0)] = steps;)",
       {.global = {n, n}, .local = {8, 8}},
       false},
      {"n-body, float4",
       R"(
        int i = get_global_id(0);
        float4 own = vload4(i, a), pull = 0;
        for (int j = 0; j < n; ++j) {
          float4 apart = vload4(j, b) + 16 - own;
          float inverse = rsqrt(dot(apart, apart));
          pull += apart * (inverse * inverse * inverse);
        }
        vstore4(pull, i, out);)",
       {.global = 4 * n, .local = 64},
       false},
  };
}

struct Result {
  double microseconds;
  std::vector<float> values;
};

Buffer<float> input(Device device, std::size_t size, unsigned seed) {
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>((seed = seed * 1664525 + 1013904223) >> 28);
  return {device, values};
}

/// The best of a few batches, each long enough to hide the wait at its end.
Result measure(const Workload& workload, Device device, int n) {
  // Left to itself, a driver would fuse products and sums.
  const char* arguments = device.kind() == DeviceKind::opencl ? "-cl-mad-enable" : "";
  const Program program(
      "kernel void run(global float* out, global const float* a, global const float* b, int n) {" +
          workload.body + "}",
      {.device = device, .compiler_arguments = arguments});
  const std::size_t size = std::size_t{1} * n * n;
  const Buffer<float> out(device, size);
  const Kernel kernel = program.kernel("run", out, input(device, size, 1), input(device, size, 2), n);
  const auto launch = [&] { kernel.launch(workload.shape); };
  bench::milliseconds(launch, 1, device);
  const double once = bench::milliseconds(launch, 1, device);
  const int launches = static_cast<int>(std::clamp(3 / once, 1.0, 1000.0));
  return {1000 * std::min(once, bench::least_milliseconds<4>(launch, launches, device)), out.read()};
}

bool agree(const std::vector<float>& first, const std::vector<float>& second, bool is_exact) {
  double difference = 0;
  double total = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    difference += std::abs(first[i] - second[i]);
    total += std::abs(first[i]);
  }
  return difference <= (is_exact ? 0 : total / 1000);
}

void report(Device device, const std::string& only, unsigned shrink) {
  const DeviceClass device_class = device.info().device_class;
  const std::vector<Device> present = devices();
  const auto peer = std::ranges::find_if(present, [&](Device other) {
    return other != device && other.kind() == DeviceKind::opencl && other.info().device_class == device_class;
  });
  const double side = (device_class == DeviceClass::gpu ? 4096 : 512) / std::sqrt(shrink);
  const int n = static_cast<int>(std::bit_ceil(std::max(static_cast<unsigned>(side), 128U)));
  fmt::print("{:22}{:>15}{:>15}{:>8}\n", fmt::format("side {}", n), device.name(),
             peer == present.end() ? "no OpenCL peer" : peer->name(), "ratio");
  for (const Workload& workload : workloads(n)) {
    if (!workload.name.starts_with(only)) continue;
    const Result own = measure(workload, device, n);
    fmt::print("{:22}{:12.2f} us", workload.name, own.microseconds);
    if (peer != present.end()) {
      const Result other = measure(workload, *peer, n);
      if (!agree(own.values, other.values, workload.is_exact))
        throw Error("the devices disagree on " + workload.name);
      fmt::print("{:12.2f} us{:8.2f}", other.microseconds, own.microseconds / other.microseconds);
    }
    fmt::print("\n");
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names;
  std::string only;
  unsigned shrink = 1;
  CLI::App app("Times OpenCL C kernels.");
  app.add_option("devices", names)->required();
  app.add_option("--only", only, "Run the kernels whose names start so");
  app.add_option("--shrink", shrink, "Use about 1/N of the elements")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  for (const std::string& name : names)
    if (const Device chosen = device(name).members().front(); chosen.kind() != DeviceKind::opencl)
      report(chosen, only, shrink);
} catch (const std::exception& error) {
  std::fprintf(stderr, "skel-bench-kernels: %s\n", error.what());
  return 1;
}
