// OpenCL C text as the function of a skeleton.

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

template <class T>
std::vector<T> tabulated(int count, const auto& function) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<T>(function(i));
  return values;
}

auto add() { return opencl_function<int(int, int)>("int func(int a, int b) { return a + b; }"); }

/// It never ends for 0, which is what a lane beyond the array would most likely hold.
constexpr const char* collatz_text = R"(
  int func(int n) {
    int steps = 0;
    for (; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    return steps;
  })";

int collatz(int n) {
  int steps = 0;
  for (; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}

SKEL_CORE_TEST(OpenClFunction, MapsZipsAndGenerates) {
  const auto knee = opencl_function<float(float)>(R"(
    #define LIMIT 2
    static float quarter(float v) { return v / 4; }
    float knee(float v) { if (v < LIMIT) return v; return LIMIT + quarter(v - LIMIT); })",
                                                  "knee");
  EXPECT_TRUE(holds(map(knee, Array{1.0f, 2.0f, 6.0f}), {1, 2, 3}));
  EXPECT_TRUE(holds(zip(add(), Array{1, 2}, reshape(Array{10, 20}, {2, 1})), {2, 2}, {11, 12, 21, 22}));
  const auto place = opencl_function<std::uint8_t(std::int64_t, std::int64_t)>(
      "uchar func(long row, long column) { return 10 * row + column; }");
  EXPECT_TRUE(holds(generate({2, 3}, place), {2, 3}, {0, 1, 2, 10, 11, 12}));
  EXPECT_TRUE(holds(map(knee, Array<float>()), {}));
}

SKEL_CORE_TEST(OpenClFunction, ReducesAndScans) {
  const int n = 100'003;
  const Array x = counting<int>({n}) % 7;
  EXPECT_EQ(item(reduce(add(), 0, x)), item(sum(x)));
  const auto latest = opencl_function<int(int, int)>("int func(int a, int b) { return b != 0 ? b : a; }");
  EXPECT_TRUE(
      holds(scan(latest, 0, x), tabulated<int>(n, [](int i) { return i > 0 && i % 7 == 0 ? 6 : i % 7; })));
  EXPECT_TRUE(holds(exclusive_scan(add(), 0, Array{3, 1, 4}), {0, 3, 4}));
}

SKEL_TEST(OpenClFunction, TakesAWindowInRowMajorOrder) {
  const auto digits = opencl_function<int(int, int, int)>(
      "int func(int left, int middle, int right) { return 100 * left + 10 * middle + right; }");
  EXPECT_TRUE(holds(stencil(digits, Array{5, 6, 7}, 1, border::clamp), {556, 567, 677}));
  const Array x = counting<int>({2, 2}) + 1;
  EXPECT_TRUE(holds(stencil(digits, x, {1, 0}, border::constant(9)), {2, 2}, {913, 924, 139, 249}));
  const auto diagonal = [&](auto w) { return digits(w(-1, -1), 0, w(1, 1)); };
  EXPECT_TRUE(holds(stencil(diagonal, x, 1, border::constant(9)), {2, 2}, {904, 909, 909, 109}));
  EXPECT_TRUE(throws<ShapeError>([&] { stencil(digits, x, 1, border::wrap); }, {"'func'", "9 elements"}));
}

SKEL_TEST(OpenClFunction, StencilStepsShareALaunch) {
  const auto step =
      opencl_function<int(int, int, int)>("int func(int a, int b, int c) { return a - b + 2 * c; }");
  const auto traced = [](auto w) { return w(-1, 0) - w(0, 0) + 2 * w(1, 0); };
  Array<int> u = counting<int>({300, 301});
  Array<int> expected = u;
  for (int i = 0; i < 4; ++i) expected = stencil(traced, expected, {1, 0}, border::clamp);
  eval(expected);
  const auto launches = stats().launches;
  for (int i = 0; i < 4; ++i) u = stencil(step, u, {1, 0}, border::clamp);
  eval(u);
  EXPECT_EQ(stats().launches, 2 * launches);
  EXPECT_EQ(to_vector(u), to_vector(expected));
}

SKEL_TEST(OpenClFunction, CombinesAllPairs) {
  const auto gap = opencl_function<int(int, int)>("int func(int a, int b) { return abs_diff(a, b); }");
  const Array left = counting<int>({131, 9}) % 17;
  const Array right = counting<int>({9, 259}) % 13;
  EXPECT_EQ(to_vector(all_pairs(add(), 0, gap, left, right)),
            to_vector(sum(abs(left(all, all, newaxis) - right(newaxis)), 1)));
}

SKEL_CORE_TEST(OpenClFunction, LoopsRunOnlyForRealElements) {
  const auto steps = opencl_function<int(int)>(collatz_text);
  const int n = 1031;
  const Array x = counting<int>({n}) + 1;
  const std::vector expected = tabulated<int>(n, [](int i) { return collatz(i + 1); });
  EXPECT_TRUE(holds(map(steps, x), expected));
  EXPECT_EQ(item(sum(map(steps, x))), item(sum(array(expected))));
  EXPECT_EQ(to_vector(cumsum(map(steps, x))), to_vector(cumsum(array(expected))));
}

SKEL_TEST(OpenClFunction, LoopsEndInStencilsAndAllPairs) {
  const auto steps = opencl_function<int(int)>(collatz_text);
  const auto plain = [](const Array<int>& x) {
    std::vector values = to_vector(x);
    for (int& value : values) value = collatz(value);
    return array(values, x.shape());
  };
  const Array left = counting<int>({131, 9}) % 17 + 1;
  const Array right = counting<int>({9, 259}) % 13 + 1;
  eval(left, right);
  const auto pair = [&](auto a, auto b) { return steps(a * b); };
  EXPECT_EQ(to_vector(all_pairs(add(), 0, pair, left, right)),
            to_vector(sum(plain(left(all, all, newaxis) * right(newaxis)), 1)));
  EXPECT_EQ(to_vector(pad(map(steps, right), {1, 2}, border::constant(-1))),
            to_vector(pad(plain(right), {1, 2}, border::constant(-1))));
}

SKEL_CORE_TEST(OpenClFunction, FusesWithItsNeighboursIntoOneLaunch) {
  SKEL_SKIP_ON_REFERENCE();
  const auto square =
      opencl_function<int(int)>("int helper(int v) { return v * v; } int func(int v) { return helper(v); }");
  const auto negate =
      opencl_function<int(int)>("int helper(int v) { return -v; } int func(int v) { return helper(v); }");
  const Array x = counting<int>({100});
  reset_stats();
  EXPECT_EQ(item(reduce(add(), 0, map(negate, map(square, x + 1) * 2))), -2 * 338'350);
  EXPECT_TRUE(are_launches(stats().launches, 1, 2));
  EXPECT_TRUE(mentions(explain(map(square, x)), {"func"}));
}

SKEL_TEST(OpenClFunction, PlansAreKeyedByTheText) {
  SKEL_SKIP_ON_REFERENCE();
  const auto times = [](int factor) {
    return opencl_function<int(int)>("int func(int v) { return v * " + std::to_string(factor) + "; }");
  };
  const Array x{1, 2, 3};
  EXPECT_TRUE(holds(map(times(71), x), {71, 142, 213}));
  reset_stats();
  EXPECT_TRUE(holds(map(times(71), x), {71, 142, 213}));
  EXPECT_EQ(stats().compiles, 0);
  EXPECT_TRUE(holds(map(times(72), x), {72, 144, 216}));
}

SKEL_CORE_TEST(OpenClFunction, TuplesStandForStructsAndVectors) {
  using Best = std::tuple<float, std::int64_t>;
  const auto better = opencl_function<Best(Best, Best)>(R"(
    typedef struct { float value; long place; } Best;
    Best func(Best a, Best b) { return b.value > a.value || (b.value == a.value && b.place < a.place) ? b : a; })");
  const auto [value, place] =
      reduce(better, std::tuple{-1.0f, -1}, std::tuple{Array{1.0f, 5.0f, 2.0f, 5.0f}, iota<std::int64_t>(4)});
  EXPECT_EQ(item(value), 5);
  EXPECT_EQ(item(place), 1);

  using Three = std::tuple<float, float, float>;
  const auto normal =
      opencl_function<Three(Three)>("float3 func(float3 v) { return cross(v, (float3)(0, 0, 1)).zyx; }");
  const auto [x, y, z] = map([&](auto v) { return normal({v, 2 * v, 7.0f}); }, Array{1.0f, 3.0f});
  EXPECT_TRUE(holds(y, {-1, -3}));
  EXPECT_TRUE(holds(z, {2, 6}));
}

SKEL_TEST(OpenClFunction, StackedResultsInterleave) {
  const auto digits = opencl_function<std::tuple<int, int, int>(int)>(
      "int3 func(int n) { return (int3)(n % 10, n / 10 % 10, n / 100); }");
  const int n = 37 * 1009;
  const auto [ones, tens, rest] = map(digits, counting<int>({37, 1, 1009}));
  const auto expected = [](int i) { return std::array{i / 3 % 10, i / 30 % 10, i / 300}[i % 3]; };
  const Array stacked = stack({ones, tens, rest}, -1);
  EXPECT_TRUE(holds(stacked, {37, 1, 1009, 3}, tabulated<int>(3 * n, expected)));
}

SKEL_TEST(OpenClFunction, TakesAndGivesEveryKindOfNumber) {
  const auto mixed =
      opencl_function<std::tuple<bool, std::int8_t, double>(bool, std::int8_t, std::uint16_t, double)>(R"(
    typedef struct { bool flag; char small; double real; } Mixed;
    Mixed func(bool b, char c, ushort u, double d) { Mixed m = {!b, c / 2, b ? d * u : c}; return m; })");
  const auto [flag, small, real] = map(mixed, Array{true, false}, Array<std::int8_t>{-128, -3},
                                       Array<std::uint16_t>{65535, 1}, Array{0.5, 2.0});
  EXPECT_TRUE(holds(flag, {false, true}));
  EXPECT_TRUE(holds(small, {-64, -1}));
  EXPECT_TRUE(holds(real, {32767.5, -3}));
  const auto is_odd = opencl_function<bool(std::uint64_t)>("bool func(size_t n) { return n & 1; }");
  EXPECT_TRUE(holds(map(is_odd, Array<std::uint64_t>{2, ~0ULL}), {false, true}));
}

SKEL_CORE_TEST(OpenClFunction, ReadsWholeArraysThroughPointers) {
  const auto polynomial = opencl_function<int(int, const int*, int)>(R"(
    int func(int x, __global const int* terms, int count) {
      int total = 0;
      for (int k = 0; k < count; ++k) total = total * x + terms[k];
      return total;
    })");
  const Array x{0, 1, 10};
  const Array<int> terms = iota<int>(3) + 1;
  EXPECT_TRUE(holds(map([&](auto v) { return polynomial(v, terms, 3); }, x), {3, 6, 123}));
  EXPECT_TRUE(holds(map([&](auto v) { return polynomial(v, Array<int>(), 0); }, x), {0, 0, 0}));

  // The result must not take the memory of an array that is still read elsewhere.
  const int n = 50'001;
  const auto read =
      opencl_function<int(const int*, int)>("int func(__global int* all, int i) { return all[i]; }");
  Array<int> y = counting<int>({n});
  y = map([&](auto i) { return read(y, n - 1 - i); }, y);
  EXPECT_TRUE(holds(y, tabulated<int>(n, [&](int i) { return n - 1 - i; })));
}

SKEL_TEST(OpenClFunction, HasTablesPrivateArraysSwitchesAndJumps) {
  const auto busy = opencl_function<int(int)>(R"(
    __constant short primes[] = {2, 3, 5, 7, 11};
    typedef struct { int counts[40]; } Tally;
    int func(int n) {
      Tally tally = {{0}};
      for (int k = 0; k < n; ++k) tally.counts[k * 3 % 40] += primes[k % 5];
      Tally copy = tally;
      int extra = 0;
      if (n & 1) goto odd;
      even: extra += 2;
      odd: if (++extra < n) goto even;
      switch (n % 4) { case 0: extra = -extra; case 1: extra *= 2; break; default: extra = 0; }
      return copy.counts[n * 6 % 40] + 1000 * extra;
    })");
  const auto on_host = [](int n) {
    const std::array primes{2, 3, 5, 7, 11};
    std::array<int, 40> counts{};
    for (int k = 0; k < n; ++k) counts[k * 3 % 40] += primes[k % 5];
    int extra = n % 2 == 1 ? 1 : 3;
    while (extra < n) extra += 3;
    return counts[n * 6 % 40] + 1000 * (n % 4 == 0 ? -2 * extra : n % 4 == 1 ? 2 * extra : 0);
  };
  EXPECT_TRUE(holds(map(busy, counting<int>({101})), tabulated<int>(101, on_host)));
}

SKEL_TEST(OpenClFunction, KeepsPointersInArrays) {
  const auto pick = opencl_function<int(int)>(R"(
    __constant int low[] = {1, 2}, high[] = {30, 40};
    int func(int n) {
      int a[] = {n, 100}, b[] = {200, 300};
      int* own[] = {a, b};
      __constant int* tables[] = {low, n < 9 ? high : low};
      return own[n / 2][n % 2] + tables[n % 2][n / 2];
    })");
  EXPECT_TRUE(holds(map(pick, Array{0, 1, 2, 3}), {1, 130, 202, 340}));
}

SKEL_TEST(OpenClFunction, LoopsOfMathFunctionsAreNotUnrolled) {
  const auto code_size = [](const std::string& trips) {
    const auto orbit = opencl_function<float(float)>("float func(float x) { for (int i = 0; i < " + trips +
                                                     "; ++i) x = sin(x) + cos(x * i); return x; }");
    return emit("llvm", "cuda:sm_90", map(orbit, Array{1.0f, 2.0f})).size();
  };
  EXPECT_LT(code_size("60"), 2 * code_size("1000"));
}

SKEL_TEST(OpenClFunction, ArithmeticIsThatOfArrays) {
  const auto formula = opencl_function<float(float, float)>(
      "float func(float a, float b) { return a * b + exp(sin(a)) / sqrt(b) + pow(b, a); }");
  const Array a = random::uniform<float>({1000}, 1) * 10;
  const Array b = random::uniform<float>({1000}, 2) + 0.5f;
  const std::vector precise = to_vector(a * b + exp(sin(a)) / sqrt(b) + pow(b, a));
  EXPECT_TRUE(holds(zip(formula, a, b), precise));
  {
    const MathScope scope{Math::fast};
    EXPECT_LT(item(max(abs(zip(formula, a, b) / array(precise) - 1))), 1e-4f);
  }
  const auto wild = opencl_function<int(int, float)>("int func(int n, float v) { return 7 / n + (int)v; }");
  EXPECT_TRUE(holds(zip(wild, Array{0, 0, 1}, Array{1e30f, NAN, 2.5f}), {INT32_MAX, 0, 9}));
}

SKEL_TEST(OpenClFunction, WorksInsideLoopsAndPassesOnBadIndices) {
  const auto doubled = [](auto v) {
    return std::get<0>(for_loop(0, v, [](auto /*i*/, auto total) { return add()(total, total); }, 1));
  };
  EXPECT_TRUE(holds(map(doubled, Array{0, 3, 10}), {1, 8, 1024}));
  const Array bad = map(opencl_function<int(int)>(collatz_text), take(Array{1, 2, 3}, Array{1, 9}));
  EXPECT_THROW(to_vector(bad), IndexError);
}

SKEL_TEST(OpenClFunction, AFunctionThatIgnoresItsParametersFillsTheShape) {
  EXPECT_TRUE(holds(map(opencl_function<int(float)>("int func(float v) { return 7; }"), ones<float>({3})),
                    {7, 7, 7}));
  const auto seven = opencl_function<int()>("\xEF\xBB\xBFint func(void) {\r\n  return 7;\r\n}\r\n");
  EXPECT_TRUE(holds(map([&](auto v) { return v * seven(); }, Array{1, 2}), {7, 14}));
}

SKEL_TEST(OpenClFunction, ErrorsNameTheCause) {
  const auto refuses = [](const char* text, std::initializer_list<std::string_view> phrases) {
    return throws<CompileError>([&] { opencl_function<float(float)>(text); }, phrases);
  };
  EXPECT_TRUE(refuses("float func(float v) {\n  v += 1;\n  return v * gain;\n}",
                      {":3:14:", "gain", "return v * gain;"}));
  EXPECT_TRUE(refuses("", {"no function named 'func'"}));
  EXPECT_TRUE(refuses("float other(float v) { return v; }", {"no function named 'func'", "other"}));
  EXPECT_TRUE(refuses("float func(float a, float b) { return a; }",
                      {"2 parameters in the text", "1 in the signature"}));
  EXPECT_TRUE(refuses("float func(int v) { return v; }",
                      {"parameter 1", "is int in the text", "float in the signature"}));
  EXPECT_TRUE(refuses("float func(__global float* v) { return *v; }", {"parameter 1", "float* in the text"}));
  EXPECT_TRUE(refuses("void func(float v) {}", {"the result", "void"}));
  EXPECT_TRUE(refuses("float2 func(float v) { return v; }", {"the result", "float2"}));
  EXPECT_TRUE(refuses("\nfloat func(float v) { return v < 1 ? v : func(v / 2); }", {":2:", "recursive"}));
  EXPECT_TRUE(refuses("float func(float v) { return v + get_global_id(0); }", {"get_global_id", "kernel"}));
  EXPECT_TRUE(refuses("float func(float v) { barrier(CLK_LOCAL_MEM_FENCE); return v; }", {"barrier"}));
  EXPECT_TRUE(refuses("float func(float v) { float a[9999]; a[(int)v] = 1; return a[(int)(v * v)]; }",
                      {"39996 bytes", "8192"}));
  EXPECT_TRUE(throws<CompileError>(
      [] { opencl_function<int(const int*)>("int func(__global int* p) { return ++*p; }"); }, {"writes"}));
  EXPECT_TRUE(throws<Error>([] { add()(1, 2); }, {"inside the function of a skeleton"}));
}

}  // namespace
}  // namespace skel::test
