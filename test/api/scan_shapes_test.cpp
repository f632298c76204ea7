// Scans and scatters in shapes that reach each schedule, and the edges of its tiles.

#include <cstdint>
#include <regex>
#include <string>
#include <tuple>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

/// The positions that a group takes at once in a scan of 32-bit values.
constexpr int gpu_tile = 3840;
constexpr int cuda_row_tile = 2 * gpu_tile;
/// The same where it takes vectors, for any type.
constexpr int vector_tile_bytes = 20 << 10;
constexpr int cpu_chunk = 16384;

/// Whole numbers below `limit` with no pattern, so that a wrong neighbour shows.
template <class T>
Array<T> noise(const Shape& shape, std::uint32_t limit, std::uint32_t seed = 1) {
  std::vector<T> values(static_cast<std::size_t>(shape.size()));
  for (T& value : values) value = static_cast<T>(((seed = seed * 1664525 + 1013904223) >> 8) % limit);
  return array(values, shape);
}

/// Expects the bits that the interpreter gives, and returns the launches.
template <class Program>
std::int64_t check(const Program& program) {
  const auto result = program();
  const std::string explanation = explain(result);
  reset_stats();
  eval(result);
  const std::int64_t launches = stats().launches;
  const DeviceScope scope{device("reference")};
  const auto expected = program();
  EXPECT_TRUE(holds(result, expected.shape(), to_vector(expected))) << explanation;
  return launches;
}

std::int64_t check_sums(const Shape& shape, int axis) {
  SCOPED_TRACE(to_string(shape) + " along " + std::to_string(axis));
  return check([&] { return cumsum(noise<float>(shape, 4) * noise<float>(shape, 3, 2), axis); });
}

/// Composes affine maps, which no other order of operands would give.
void check_order(const Shape& shape, int axis) {
  SCOPED_TRACE(to_string(shape) + " along " + std::to_string(axis));
  const auto compose = [](auto earlier, auto later) {
    const auto& [a, b] = earlier;
    const auto& [c, d] = later;
    return std::tuple(a * c, b * cast<std::uint32_t>(c) + d);
  };
  check([&] {
    const auto [scale, offset] =
        scan(compose, std::tuple(std::uint64_t{1}, 0U),
             std::tuple(noise<std::uint64_t>(shape, 99) * 2 + 1, noise<std::uint32_t>(shape, 99, 2)), axis);
    return Array(scale + cast<std::uint64_t>(offset));
  });
}

SKEL_TEST(ScanShapes, OperandsKeepTheirOrder) {
  SKEL_SKIP_ON_REFERENCE();
  for (const Shape& shape : {Shape{500'009}, {3, 20'011}, {1009, 3}}) check_order(shape, -1);
  for (const Shape& shape : {Shape{200'003, 2}, {3001, 41}}) check_order(shape, 0);
}

SKEL_CORE_TEST(ScanShapes, OneRowOfAnyLength) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int tile : {1, 16, 1024, gpu_tile, cuda_row_tile, 4 * gpu_tile, 4 * cuda_row_tile,
                         5 * cuda_row_tile, cpu_chunk, 2 * cpu_chunk})
    for (const int length : {tile - 1, tile, tile + 1}) check_sums({length}, 0);
  // Beyond twice as far as a tile looks back.
  EXPECT_TRUE(are_launches(check_sums({8'000'009}, 0), on("opencl") ? 2 : 1, on("opencl") ? 5 : 3));
}

SKEL_TEST(ScanShapes, RowsAlongMemory) {
  SKEL_SKIP_ON_REFERENCE();
  for (const Shape& shape : {Shape{0, 5},
                             {5, 0},
                             {7, 1},
                             {20'011, 2},
                             {5003, 7},
                             {1009, 17},
                             {3, 5, 1025},
                             {11, gpu_tile - 1},
                             {11, gpu_tile + 1},
                             {5, cpu_chunk}})
    EXPECT_LE(check_sums(shape, -1), on_group()                              ? 3 * member_count()
                                     : shape[1] == cpu_chunk && on("opencl") ? 2
                                                                             : 1);
  for (const Shape& shape : {Shape{5, cpu_chunk + 1}, {67, 5 * gpu_tile}, {2, 1'100'009}})
    check_sums(shape, -1);
}

template <class T>
void check_vectors() {
  constexpr int tile = vector_tile_bytes / sizeof(T);
  // Tiles that end within a vector, and rows that do, are shorter than one, or are made of whole ones.
  for (const Shape& shape : {Shape{tile},
                             {tile + 1},
                             {3 * tile - 1},
                             {9 * tile + 23},
                             {tile + 5, 3},
                             {211, 333},
                             {41, 1008},
                             {2, 6 * tile + 16}}) {
    SCOPED_TRACE(to_string(shape));
    check([&] { return cumsum(noise<T>(shape, 4), -1); });
  }
}

SKEL_CORE_TEST(ScanShapes, GpusScanRowsInVectors) {
  SKEL_SKIP_ON_REFERENCE();
  const auto program = [] { return cumsum(noise<std::uint8_t>({211, 333}, 256), 1); };
  if ((on("cuda") || on("opencl")) && !on_group()) {
    EXPECT_TRUE(mentions(explain(program()), {"in vectors"}));
  }
  check(program);
}

SKEL_TEST(ScanShapes, VectorsOfEachSize) {
  SKEL_SKIP_ON_REFERENCE();
  check_vectors<std::uint8_t>();
  check_vectors<std::int16_t>();
  check_vectors<float>();
  check_vectors<double>();
}

SKEL_TEST(ScanShapes, VectorsKeepTheOrderOfOperands) {
  SKEL_SKIP_ON_REFERENCE();
  const auto latest = [](auto earlier, auto later) { return select(later != 0, later, earlier); };
  for (const Shape& shape : {Shape{100'003}, {307, 101}})
    check([&] {
      return scan(latest, 0, noise<int>(shape, 999) * cast<int>(noise<int>(shape, 40, 2) == 0), -1);
    });
}

SKEL_TEST(ScanShapes, RowsAcrossMemory) {
  SKEL_SKIP_ON_REFERENCE();
  for (const Shape& shape : {Shape{0, 5},
                             {5, 0},
                             {2, 5003},
                             {33, 1025},
                             {121, 33},
                             {257, 257},
                             {1031, 1031},
                             {20'011, 13},
                             {67, 12'809},
                             {300'007, 2},
                             {150'001, 3}})
    check_sums(shape, 0);
  for (const Shape& shape : {Shape{1009, 3, 3}, {3, 101, 257}, {5, 10'007, 2}}) check_sums(shape, 1);
}

SKEL_TEST(ScanShapes, ViewsAndConsumersJoinTheScan) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int axis : {0, 1}) {
    const auto program = [&] {
      const Array x = noise<std::int16_t>({70, 301}, 1000) - 500;
      const Array y = transpose(shift(x, {1, -2}, border::constant(7)));
      return Array(cumsum(y, axis) - cummax(reverse(y), axis) * y +
                   cast<std::int16_t>(cummin(cast<double>(y), axis)));
    };
    EXPECT_TRUE(are_launches(check(program), 1, 3));
  }
}

/// Scans that many transposed tables at once, and gives the most shared memory that a CUDA kernel for it
/// takes.
template <std::size_t... K>
int check_wide_parts(std::index_sequence<K...> /*tables*/, int axis) {
  const auto sums = [&] {
    const auto add = [](auto a, auto b) { return std::tuple{std::get<K>(a) + std::get<K>(b)...}; };
    const auto all =
        scan(add, std::tuple{0.0 * K...}, std::tuple{transpose(noise<double>({200, 170}, 9, K))...}, axis);
    return Array((std::get<K>(all) + ...));
  };
  check(sums);
  const DeviceScope host("cpu");
  const std::string ptx = emit("code", "cuda", sums());
  const std::regex declaration(R"(\.entry|\.shared .* \.b8 \S+\[(\d+)\])");
  int most = 0;
  int bytes = 0;
  for (std::sregex_iterator found(ptx.begin(), ptx.end(), declaration); found != std::sregex_iterator();
       ++found) {
    bytes = (*found)[1].matched ? bytes + std::stoi((*found)[1]) : 0;
    most = std::max(most, bytes);
  }
  return most;
}

SKEL_TEST(ScanShapes, WidePartsOfTransposedViewsFitOnChip) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int axis : {0, 1}) {
    for (const int bytes : {check_wide_parts(std::make_index_sequence<4>(), axis),
                            check_wide_parts(std::make_index_sequence<8>(), axis)}) {
      EXPECT_GT(bytes, 0);
      EXPECT_LE(bytes, 32 << 10);
    }
  }
}

SKEL_TEST(ScanShapes, LongFloatSumsDoNotDrift) {
  SKEL_SKIP_ON_REFERENCE();
  constexpr int count = 1 << 25;
  const Array sums = cumsum(full<float>({count}, 1));
  eval(sums);
  EXPECT_EQ(item(sums(count - 1)), count);
  for (const auto& [shape, axis] : {std::pair{Shape{count}, 0},
                                    {Shape{2, count / 2 - 1}, 1},
                                    {Shape{count / 2, 2}, 0},
                                    {Shape{count / 512, 512}, 0}}) {
    const Array tenths = cumsum(full<float>(shape, 0.1f), axis);
    eval(tenths);
    const Array steps = iota<float>(shape[axis]) + 1;
    const Array exact = (axis + 1 < shape.rank() ? steps(all, newaxis) : steps) * 0.1f;
    EXPECT_LT(item(max(abs(tenths - exact) / exact)), 2e-5) << to_string(shape);
  }
}

SKEL_TEST(ScanShapes, FloatSumsRepeatAndNeedLittleScratch) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = sqrt(noise<float>({4'000'037}, 1000)) - 20;
  eval(x);
  reset_stats();
  const std::int64_t live = stats().peak_bytes;
  const Array first = cumsum(x);
  eval(first);
  EXPECT_LT(stats().peak_bytes - live, 4 * 4'000'037 * 1.01);
  for (int run = 0; run < 5; ++run) EXPECT_TRUE(item(all_of(cumsum(x) == first)));
}

SKEL_CORE_TEST(ScanShapes, FiltersKeepTheirOrder) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int length :
       {2, 17, gpu_tile + 1, 2 * cpu_chunk - 1, 2 * cpu_chunk, 2 * cpu_chunk + 1, 300'007}) {
    for (const int limit : {0, 50, 100}) {
      check([&] {
        const Array x = noise<float>({length}, 100);
        return filter(x + iota<float>(length), x < limit);
      });
    }
  }
}

SKEL_TEST(ScanShapes, RunningCountsReachTheirConsumers) {
  SKEL_SKIP_ON_REFERENCE();
  for (const Shape& shape : {Shape{3, 40'009}, {2'200'013}}) {
    check([&] {
      const Array x = noise<int>(shape, 100);
      return Array(select(x < 90, cumsum(cast<std::int64_t>(x < 30)), cast<std::int64_t>(x)));
    });
  }
}

SKEL_TEST(ScanShapes, ALongRowIsOneCudaKernel) {
  const Array x = noise<float>({100'003}, 4);
  const std::string ptx = emit("code", "cuda:sm_90", cumsum(x * sqrt(x)));
  ASSERT_NE(ptx.find(".entry"), std::string::npos);
  EXPECT_EQ(ptx.find(".entry"), ptx.rfind(".entry"));
}

template <class T>
void check_scatters(const Shape& target, int count) {
  SCOPED_TRACE(to_string(target) + " from " + std::to_string(count));
  Shape shape = target;
  shape[0] = count;
  const auto indices = [&] { return noise<int>({count}, static_cast<std::uint32_t>(target[0])); };
  check([&] { return scatter_add(noise<T>(target, 9), indices(), noise<T>(shape, 7, 2) - 3); });
  check([&] { return scatter_max(noise<T>(target, 9999), indices(), noise<T>(shape, 9999, 2) - 300); });
}

SKEL_TEST(ScatterShapes, TargetsOfEverySize) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int rows : {1, 257, 8192, 8193, 16'385}) check_scatters<int>({rows}, 140'009);
  for (const int count : {1, 1023, 4097}) check_scatters<int>({3}, count);
  check_scatters<std::int64_t>({101}, 70'001);
}

SKEL_TEST(ScatterShapes, RowsOfEveryWidth) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int width : {3, 32, 37}) check_scatters<float>({19, width}, 3001);
  check_scatters<double>({1009, 17}, 1013);
}

SKEL_CORE_TEST(ScatterShapes, HistogramsDropOutliers) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int length : {4095, 4096, 100'003})
    check([&] { return histogram(noise<float>({length}, 400) - 50, 256, 0, 300); });
}

SKEL_TEST(ScatterShapes, PrivateSumsKeepTheSignOfZero) {
  const Array<float> base{-0.0f, -0.0f, -0.0f};
  const Array rows = iota<int>(5000) % 2;
  EXPECT_TRUE(holds(scatter_add(base, rows, select(rows == 0, 0.0f, -0.0f)), {0.0f, -0.0f, -0.0f}));
}

}  // namespace
}  // namespace skel::test
