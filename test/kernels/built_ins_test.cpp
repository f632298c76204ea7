// OpenCL C's built-in functions, against the host's arithmetic and within the standard's bounds.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <sstream>

#include "test/kernels/kernels.hpp"

namespace skel::test {
namespace {

constexpr int count = 256;

#define SKEL_ONLY_OWN_FUNCTIONS() \
  if (on("opencl")) GTEST_SKIP() << "the functions are the driver's own"

/// A kernel that stores each expression of `x`, `y` and `z`, which are vectors of `width` or scalars.
/// The results of one expression are consecutive.
template <class Stored, class Cases>
std::vector<Stored> evaluate(const Cases& cases, std::string_view type, int width,
                             const std::vector<Stored>& in) {
  std::string text = R"(
    #define JOIN_NOW(a, b) a##b
    #define JOIN(a, b) JOIN_NOW(a, b)
    #define TO(type, value) JOIN(JOIN(convert_, type), N)(value)
    typedef JOIN(T, N) V;
    kernel void apply(global STORED* results, global const STORED* operands) {
      global JOIN(STORED, N) *out = (global JOIN(STORED, N)*)results, *in = (global JOIN(STORED, N)*)operands;
      size_t i = get_global_id(0), n = get_global_size(0);
      V x = TO(T, in[i]), y = TO(T, in[n + i]), z = TO(T, in[2 * n + i]), more;
      JOIN(int, N) whole;)";
  for (const auto& one : cases) text += fmt::format("\nout[i] = TO(STORED, ({})); i += n;", one.expression);
  const Program program(
      text + "}", {.compiler_arguments =
                       fmt::format("-D T={} -D N={} -D STORED={}", type,
                                   width == 1 ? "" : std::to_string(width), device_type_name<Stored>())});
  return results_of<Stored>(program, "apply", {.global = count / width}, std::size(cases) * count,
                            buffer_of(in));
}

using Real = long double;
constexpr Real pi = std::numbers::pi_v<Real>;

struct RealCase {
  const char* expression;
  Real (*expected)(Real x, Real y, Real z);
  int ulps;
};

#define SKEL_REAL(expression, expected, ulps)                                                   \
  RealCase {                                                                                    \
    expression,                                                                                 \
        []([[maybe_unused]] Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real z) -> Real { \
          return expected;                                                                      \
        },                                                                                      \
        ulps                                                                                    \
  }
#define SKEL_AS_IN_C(call, ulps) SKEL_REAL(#call, std::call, ulps)

// x is within (-1, 1), y within (-20, 20), and z within (1, 9).
const std::vector<RealCase> real_cases{
    SKEL_AS_IN_C(acos(x), 4),
    SKEL_AS_IN_C(acosh(z), 4),
    SKEL_AS_IN_C(asin(x), 4),
    SKEL_AS_IN_C(asinh(y), 4),
    SKEL_AS_IN_C(atan(y), 5),
    SKEL_AS_IN_C(atan2(x, y), 6),
    SKEL_AS_IN_C(atanh(x), 5),
    SKEL_AS_IN_C(cbrt(y), 2),
    SKEL_AS_IN_C(ceil(y), 0),
    SKEL_AS_IN_C(copysign(z, y), 0),
    SKEL_AS_IN_C(cos(y), 4),
    SKEL_AS_IN_C(cosh(y), 4),
    SKEL_AS_IN_C(erf(x), 16),
    SKEL_AS_IN_C(erfc(x), 16),
    SKEL_AS_IN_C(exp(y), 3),
    SKEL_AS_IN_C(exp2(y), 3),
    SKEL_AS_IN_C(expm1(x), 3),
    SKEL_AS_IN_C(fabs(y), 0),
    SKEL_AS_IN_C(fdim(y, z), 1),
    SKEL_AS_IN_C(floor(y), 0),
    SKEL_AS_IN_C(fma(x, y, z), 1),
    SKEL_AS_IN_C(fmax(y, z), 0),
    SKEL_AS_IN_C(fmin(y, z), 0),
    SKEL_AS_IN_C(fmod(y, z), 0),
    SKEL_AS_IN_C(hypot(y, z), 4),
    SKEL_AS_IN_C(ilogb(y), 0),
    SKEL_AS_IN_C(log(z), 3),
    SKEL_AS_IN_C(log2(z), 3),
    SKEL_AS_IN_C(log10(z), 3),
    SKEL_AS_IN_C(log1p(x), 2),
    SKEL_AS_IN_C(logb(x), 0),
    SKEL_AS_IN_C(pow(z, y), 16),
    SKEL_AS_IN_C(remainder(y, z), 0),
    SKEL_AS_IN_C(rint(y), 0),
    SKEL_AS_IN_C(round(y), 0),
    SKEL_AS_IN_C(sin(y), 4),
    SKEL_AS_IN_C(sinh(y), 4),
    SKEL_AS_IN_C(sqrt(z), 3),
    SKEL_AS_IN_C(tan(y), 5),
    SKEL_AS_IN_C(tanh(y), 5),
    SKEL_AS_IN_C(tgamma(x), 16),
    SKEL_AS_IN_C(tgamma(y), 16),
    SKEL_AS_IN_C(tgamma(3 * z), 16),
    SKEL_AS_IN_C(trunc(y), 0),
    SKEL_AS_IN_C(lgamma(z + 3), 16),
    SKEL_REAL("acospi(x)", std::acos(x) / pi, 5),
    SKEL_REAL("asinpi(x)", std::asin(x) / pi, 5),
    SKEL_REAL("atanpi(y)", std::atan(y) / pi, 5),
    SKEL_REAL("atan2pi(x, y)", std::atan2(x, y) / pi, 6),
    SKEL_REAL("cospi(x)", std::cos(pi* x), 4),
    SKEL_REAL("sinpi(x)", std::sin(pi* x), 4),
    SKEL_REAL("tanpi(x)", std::tan(pi* x), 6),
    SKEL_REAL("exp10(y)", std::pow(10.0L, y), 3),
    SKEL_REAL("rsqrt(z)", 1 / std::sqrt(z), 2),
    SKEL_REAL("powr(z, y)", std::pow(z, y), 16),
    SKEL_REAL("pown(y, TO(int, z))", std::pow(y, std::trunc(z)), 16),
    SKEL_REAL("rootn(z, TO(int, z))", std::pow(z, 1 / std::trunc(z)), 16),
    SKEL_REAL("ldexp(x, TO(int, y))", std::ldexp(x, static_cast<int>(y)), 0),
    SKEL_REAL("ldexp(x, 3)", 8 * x, 0),
    SKEL_REAL("maxmag(y, z)", std::abs(y) > z ? y : z, 0),
    SKEL_REAL("minmag(y, z)", std::abs(y) < z ? y : z, 0),
    SKEL_REAL("fract(y, &more)", y - std::floor(y), 1),
    SKEL_REAL("more", std::floor(y), 0),
    SKEL_REAL("modf(y, &more)", y - std::trunc(y), 0),
    SKEL_REAL("more", std::trunc(y), 0),
    SKEL_REAL("sincos(y, &more)", std::sin(y), 4),
    SKEL_REAL("more", std::cos(y), 4),
    SKEL_REAL("frexp(y, &whole)", std::scalbn(y, -1 - std::ilogb(y)), 0),
    SKEL_REAL("whole", std::ilogb(y) + 1, 0),
    SKEL_REAL("remquo(y, z, &whole)", std::remainder(y, z), 0),
    SKEL_REAL("whole", std::rint(y / z), 0),
    SKEL_REAL("lgamma_r(z + 3, &whole)", std::lgamma(z + 3), 16),
    SKEL_REAL("whole", 1, 0),
    SKEL_REAL("sign(nextafter(y, z) - y)", y < z ? 1 : -1, 0),
    SKEL_REAL("mad(z, z, z)", z* z + z, 2),
    SKEL_REAL("clamp(y, x, z)", std::clamp(y, x, z), 0),
    SKEL_REAL("clamp(y, (T)-2, (T)3)", std::clamp(y, -2.0L, 3.0L), 0),
    SKEL_REAL("max(y, (T)2)", std::max(y, 2.0L), 0),
    SKEL_REAL("min(y, z)", std::min(y, z), 0),
    SKEL_REAL("degrees(y)", y * 180 / pi, 2),
    SKEL_REAL("radians(y)", y* pi / 180, 2),
    SKEL_REAL("mix(z, 2 * z, fabs(x))", z + z * std::abs(x), 4),
    SKEL_REAL("step(z, y)", y < z ? 0 : 1, 0),
    SKEL_REAL("smoothstep((T)0, (T)16, z)", z / 16 * z / 16 * (3 - z / 8), 8),
    SKEL_REAL("isless(y, z) ? z : x", y < z ? z : x, 0),
    SKEL_REAL("bitselect(z, y, (V)(-0.0f))", std::copysign(z, y), 0),
};

template <class T>
void check_real_functions(int width) {
  SKEL_ONLY_OWN_FUNCTIONS();
  // Odd multiples of a power of two: no poles, no ties, and sums that are exact.
  const std::vector<T> in = tabulate(3 * count, [](int i) {
    const T part = static_cast<T>(2 * scrambled(i) + 1) / 2048;
    return i < count ? 2 * part - 1 : i < 2 * count ? 40 * part - 20 : 1 + 8 * part;
  });
  const std::vector<T> found = evaluate(real_cases, device_type_name<T>(), width, in);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const RealCase& one = real_cases[i / count];
    const T x = in[i % count], y = in[count + i % count], z = in[2 * count + i % count];
    const Real expected = one.expected(x, y, z);
    const Real ulp = expected == 0 ? 0 : std::scalbn(std::numeric_limits<T>::epsilon(), std::ilogb(expected));
    if (std::abs(found[i] - expected) <= one.ulps * ulp) continue;
    ADD_FAILURE() << fmt::format("{} with {}, {} and {} is {}, not {}", one.expression, x, y, z, found[i],
                                 expected);
    i += count - 1 - i % count;
  }
}

SKEL_TEST(BuiltIns, FloatFunctions) { check_real_functions<float>(1); }
SKEL_TEST(BuiltIns, FloatVectorFunctions) { check_real_functions<float>(2); }
SKEL_TEST(BuiltIns, DoubleFunctions) { check_real_functions<double>(1); }

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

struct IntegerType {
  const char* name;
  int bits;
  bool has_sign;

  Wide lowest() const { return has_sign ? -(Wide{1} << (bits - 1)) : 0; }
  Wide highest() const { return lowest() + (Wide{1} << bits) - 1; }
  std::uint64_t pattern(Wide x) const { return static_cast<std::uint64_t>(x) << (64 - bits) >> (64 - bits); }
  Wide wrap(Wide x) const { return lowest() + pattern(x - lowest()); }
  Wide saturate(Wide x) const { return std::clamp(x, lowest(), highest()); }
  Wide high_product(Wide x, Wide y) const {
    return wrap(static_cast<Wide>(static_cast<UnsignedWide>(x) * y >> bits));
  }
  Wide saturated_product(Wide x, Wide y, Wide z) const {
    Wide sum = 0;
    return __builtin_mul_overflow(x, y, &sum) || __builtin_add_overflow(sum, z, &sum) ? highest()
                                                                                      : saturate(sum);
  }
};

struct IntegerCase {
  const char* expression;
  Wide (*expected)(const IntegerType& type, Wide x, Wide y, Wide z);
};

#define SKEL_INTEGER(expression, expected)                                            \
  IntegerCase {                                                                       \
    expression,                                                                       \
        []([[maybe_unused]] const IntegerType& type, Wide x, [[maybe_unused]] Wide y, \
           [[maybe_unused]] Wide z) -> Wide { return expected; }                      \
  }

const std::vector<IntegerCase> integer_cases{
    SKEL_INTEGER("abs(x)", x < 0 ? -x : x),
    SKEL_INTEGER("abs_diff(x, y)", x < y ? y - x : x - y),
    SKEL_INTEGER("add_sat(x, y)", type.saturate(x + y)),
    SKEL_INTEGER("sub_sat(x, y)", type.saturate(x - y)),
    SKEL_INTEGER("hadd(x, y)", (x + y) >> 1),
    SKEL_INTEGER("rhadd(x, y)", (x + y + 1) >> 1),
    SKEL_INTEGER("clamp(x, min(y, z), max(y, z))", std::clamp(x, std::min(y, z), std::max(y, z))),
    SKEL_INTEGER("max(x, (T)5)", std::max<Wide>(x, 5)),
    SKEL_INTEGER("clz(x)", std::countl_zero(type.pattern(x)) - (64 - type.bits)),
    SKEL_INTEGER("popcount(x)", std::popcount(type.pattern(x))),
    SKEL_INTEGER("mul_hi(x, y)", type.high_product(x, y)),
    SKEL_INTEGER("mad_hi(x, y, z)", type.wrap(type.high_product(x, y) + z)),
    SKEL_INTEGER("mad_sat(x, y, z)", type.saturated_product(x, y, z)),
    SKEL_INTEGER("rotate(x, y)", type.wrap(Wide{type.pattern(x)} << (y & (type.bits - 1)) |
                                           Wide{type.pattern(x)} >> (type.bits - (y & (type.bits - 1))))),
    SKEL_INTEGER("bitselect(x, y, z)", (x & ~z) | (y & z)),
    SKEL_INTEGER("select(x, y, TO(T, z < y))", z < y ? y : x),
    SKEL_INTEGER("JOIN(JOIN(convert_char, N), _sat)(x)", std::clamp<Wide>(x, -128, 127)),
    SKEL_INTEGER("JOIN(JOIN(convert_uint, N), _sat)(x)", std::clamp<Wide>(x, 0, 0xffffffff)),
};

SKEL_TEST(BuiltIns, IntegerFunctions) {
  SKEL_ONLY_OWN_FUNCTIONS();
  for (const std::pair<IntegerType, int>& form :
       std::initializer_list<std::pair<IntegerType, int>>{{{"char", 8, true}, 1},
                                                          {{"uchar", 8, false}, 4},
                                                          {{"short", 16, true}, 2},
                                                          {{"ushort", 16, false}, 1},
                                                          {{"int", 32, true}, 1},
                                                          {{"uint", 32, false}, 8},
                                                          {{"long", 64, true}, 1},
                                                          {{"ulong", 64, false}, 2}}) {
    const IntegerType& type = form.first;
    const std::array<Wide, 6> edges{type.lowest(), type.highest(),        0, 1,
                                    type.wrap(-1), type.highest() / 2 + 1};
    const auto operand = [&](int i) -> Wide {
      const int place = i % count;
      if (place < 216) return edges[place / std::array{1, 6, 36}[i / count] % 6];
      return type.wrap(static_cast<std::int64_t>(scrambled(i) * 0x9e3779b97f4a7c15) >> scrambled(3 * i) % 64);
    };
    const std::vector<std::int64_t> found =
        evaluate(integer_cases, type.name, form.second,
                 tabulate(3 * count, [&](int i) { return static_cast<std::int64_t>(operand(i)); }));
    for (int i = 0; i < std::ssize(found); ++i) {
      const IntegerCase& one = integer_cases[i / count];
      const Wide x = operand(i % count), y = operand(count + i % count), z = operand(2 * count + i % count);
      const auto expected = static_cast<std::int64_t>(one.expected(type, x, y, z));
      if (found[i] == expected) continue;
      ADD_FAILURE() << fmt::format("{} with the {}s {}, {} and {} is {}, not {}", one.expression, type.name,
                                   x, y, z, found[i], expected);
      i += count - 1 - i % count;
    }
  }
}

/// Checks that each line is true. They see `one`, `unit` and `v`, which is {1, 2, 3, 4}, but the compiler
/// knows none of those.
void check_claims(const std::string& lines, std::string_view declarations = "") {
  std::vector<std::string> claims;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream >> std::ws, line);) claims.push_back(line);
  std::string text = fmt::format(R"(
    #define NEAR(found, expected) (fabs((found) - (expected)) <= 1e-3f * fabs(expected))
    kernel void check(global int* out, float one, global long* scratch) {{
      float4 v = one * (float4)(1, 2, 3, 4);
      int unit = one;
      {})",
                                 declarations);
  for (const std::string& claim : claims) text += fmt::format("\n*out++ = ({}) ? 1 : 0;", claim);
  const std::vector<int> verdicts =
      results_of<int>(Program(text + "}"), "check", {.global = 1}, claims.size(), 1.0F,
                      Buffer<std::int64_t>(current_device(), 16));
  for (std::size_t i = 0; i < claims.size(); ++i) EXPECT_EQ(verdicts[i], 1) << claims[i];
}

SKEL_CORE_TEST(BuiltIns, GeometryAndApproximations) {
  check_claims(R"(
    dot(v, v) == 30 && dot(v.xyz, v.zyx) == 10 && dot(v.xy, v.zw) == 11 && dot(v.y, v.z) == 6
    all(cross(v.xyz, v.wzy) == (float3)(-5, 10, -5)) && all(cross(v, v.wzyx) == (float4)(-5, 10, -5, 0))
    NEAR(length(v.zw), 5.0f) && NEAR(length(v.zw * 1e30f), 5e30f) && NEAR(fast_length(v.zw), 5.0f)
    NEAR(distance(v.zw, 2 * v.zw), 5.0f) && NEAR(fast_distance(v.xyy, 2 * v.xyy), 3.0f)
    NEAR(normalize(v.zw).x, 0.6f) && NEAR(fast_normalize(v.zw).y, 0.8f) && all(normalize(v - v) == 0)
    NEAR(length(convert_double3(v.xyy)), 3.0) && NEAR(normalize(convert_double2(v.zw)).y, 0.8)
    NEAR(native_sin(one), 0.84147f) && NEAR(half_cos(one), 0.5403f) && NEAR(native_tan(v).x, 1.5574f)
    NEAR(native_exp(one), M_E_F) && NEAR(native_exp2(v.z), 8.0f) && NEAR(half_exp10(v.y), 100.0f)
    NEAR(native_log(v.y), M_LN2_F) && NEAR(native_log2(v.w), 2.0f) && NEAR(native_log10(100 * one), 2.0f)
    NEAR(native_sqrt(v.w), 2.0f) && NEAR(native_rsqrt(v.w), 0.5f) && NEAR(native_recip(v).w, 0.25f)
    NEAR(native_divide(v.z, v.w), 0.75f) && NEAR(native_powr(v.z, v.y), 9.0f))");
}

SKEL_TEST(BuiltIns, GammaAtItsPolesAndEnds) {
  SKEL_ONLY_OWN_FUNCTIONS();
  check_claims(R"(
    tgamma(5 * one) == 24 && tgamma(11.0 * one) == 3628800
    tgamma(0.0 * one) == INFINITY && tgamma(-0.0 * one) == -INFINITY && tgamma(172.0 * one) == INFINITY
    isnan(tgamma(-3.0 * one)) && isnan(tgamma(-INFINITY * one)) && isnan(tgamma(NAN * one))
    tgamma(INFINITY * one) == INFINITY && tgamma(-1000.5 * one) == 0
    fabs(tgamma(171.0 * one) / 7.257415615307999e306 - 1) < 2e-15
    fabs(tgamma(-1e-300 * one) / -1e300 - 1) < 2e-15)");
}

SKEL_TEST(BuiltIns, RelationsAndShuffles) {
  check_claims(R"(
    all(isnan(odd) == (int4)(-1, 0, 0, 0)) && isnan(odd.x) == 1 && isnan(nan((uint)unit))
    all(isinf(odd) == (int4)(0, -1, 0, 0)) && all(isfinite(odd) == (int4)(0, 0, -1, -1))
    all(isnormal(odd) == (int4)(0, 0, 0, -1)) && all(signbit(odd.yzw) == (int3)(0, -1, 0))
    all(isequal(odd, v) == (int4)(0, 0, 0, -1)) && all(isnotequal(odd, v) == (int4)(-1, -1, -1, 0))
    all(isgreater(odd, v) == (int4)(0, -1, 0, 0)) && all(isgreaterequal(odd, v) == (int4)(0, -1, 0, -1))
    all(islessequal(odd, v) == (int4)(0, 0, -1, -1)) && all(islessgreater(odd, v) == (int4)(0, -1, -1, 0))
    all(isordered(odd, v) == (int4)(0, -1, -1, -1)) && all(isunordered(odd, v) == (int4)(-1, 0, 0, 0))
    all(isless(convert_double2(v.xw), (double2)2) == (long2)(-1, 0))
    any(v > 3) && !any(v > 4) && !all(v > 1) && !any(unit) && all(-unit)
    all(shuffle(v, (uint2)(3, 5) * unit) == (float2)(4, 2))
    all(shuffle2(v, -v, (uint8)(7, 0, 4, 3, 9, 6, 2, 2) * unit) == (float8)(-4, 1, -1, 4, 2, -3, 3, 3))
    all(((float16)(v, 2 * v, 3 * v, 4 * v)).odd.hi == (float4)(6, 12, 8, 16))
    upsample((char)-unit, (uchar)2) == -254 && upsample((uint2)unit, (uint2)3).y == 0x100000003
    mul24(-4000 * unit, 4000) == -16000000 && mad24((uint2)(70000 * unit), (uint2)3, (uint2)5).x == 210005
    vec_step(float3) == 4 && sizeof(double16) == 128 && (unit << (33 * unit)) == 2)",
               "float4 odd = v * (float4)(NAN, INFINITY, -0.0f, 1);");
}

SKEL_TEST(BuiltIns, ConversionsAndHalves) {
  check_claims(R"(
    all(convert_int4(ties) == (int4)(-2, 0, 1, 2)) && all(convert_int4_rte(ties) == (int4)(-2, 0, 2, 2))
    all(convert_long4_rtp(ties) == (long4)(-2, 0, 2, 3))
    all(convert_char4_rtn(ties) == (char4)(-3, -1, 1, 2))
    all(convert_uchar4_sat_rte(ties * 111) == (uchar4)(0, 0, 166, 255))
    convert_int_sat(one * NAN) == 0 && convert_int_sat(one * 3e9f) == INT_MAX
    convert_ulong_sat(one * 1e30f) == ULONG_MAX
    convert_float_rtz(INT_MAX * unit) == 2147483520.0f && convert_float_rtp(16777217 * unit) == 16777218
    convert_float_rtn(-16777217L * unit) == -16777218 && convert_double_rtz(ULONG_MAX * unit) < 0x1p64
    convert_float_rtp(one + 1e-12) > 1 && convert_float_rtz(one * 1e300) == FLT_MAX
    as_uint(one) == 0x3f800000 && as_uchar4(one).w == 0x3f
    vstore_half4(v * (float4)(1, -0.25f, 1e6f, 0x1p-26f), 0, halves), true
    all(vload4(0, words) == (ushort4)(0x3c00, 0xb800, 0x7c00, 1))
    all(vload_half4(0, halves) == (float4)(1, -0.5f, INFINITY, 0x1p-24f))
    vstore_half_rtz(one * 1e6f, 0, halves), vstore_half_rtp(one * 1.0001f, 1, halves), words[0] == 0x7bff
    words[1] == 0x3c01
    vstorea_half3(v.xyz, 1, halves), vload_half(4, halves) == 1 && vloada_half3(1, halves).z == 3
    vstore3(v.wzy, 1, (global float*)scratch), all(vload2(2, (global float*)scratch) == v.zy))",
               R"(float4 ties = one * (float4)(-2.5f, -0.5f, 1.5f, 2.5f);
                  global half* halves = (global half*)scratch;
                  global ushort* words = (global ushort*)scratch;)");
}

SKEL_TEST(BuiltIns, AtomicsGiveTheOldValue) {
  for (const std::string space : {"global", "local"})
    check_claims(R"(
    atomic_xchg(word, 5) == 0 && atomic_add(word, 3) == 5 && atomic_sub(word, 10) == 8
    atomic_inc(word) == -2 && atomic_dec(word) == -1 && atomic_max(word, -7) == -2
    atomic_min((volatile SPACE uint*)word, 12) == -2U && atomic_min(word, -4) == 12
    atomic_and(word, 13) == -4 && atomic_or(word, 6) == 12 && atomic_xor(word, 5) == 14
    atomic_cmpxchg(word, 3, 4) == 11 && atomic_cmpxchg(word, 11, 0) == 11 && atom_inc(word) == 0
    atomic_xchg((volatile SPACE float*)word, 2.5f) == as_float(1) && *word == as_int(2.5f)
    atom_add(pair, 1L << 40) == 0 && atom_max(pair, -1L) == 1L << 40
    atom_cmpxchg(pair, 1L << 40, 7L) == 1L << 40
    mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE), *pair == 7)",
                 fmt::format(R"(
                   #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
                   #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
                   #define SPACE {}
                   local long shared[2];
                   shared[0] = shared[1] = 0;
                   volatile SPACE long* pair = {};
                   volatile SPACE int* word = (volatile SPACE int*)(pair + 1);)",
                             space, space == "local" ? "shared" : "scratch"));
}

SKEL_TEST(BuiltIns, GroupsCopyTogether) {
  const Program program(R"(
    kernel void spread(global int* results, global const int* operands) {
      global int2 *out = (global int2*)results, *in = (global int2*)operands;
      local int2 tile[100];
      prefetch(in, 100);
      event_t arrived = async_work_group_copy(tile, in + 100 * get_group_id(0), 100, 0);
      wait_group_events(1, &arrived);
      event_t left = async_work_group_strided_copy(out + get_group_id(0), tile, 100, 3, 0);
      wait_group_events(1, &left);
    })");
  EXPECT_EQ(results_of<int>(program, "spread", {.global = {24, 3}, .local = {8, 3}}, 600,
                            buffer_of(tabulate(600, scrambled))),
            tabulate(600, [](int i) { return scrambled(i / 2 % 3 * 200 + i / 6 * 2 + i % 2); }));
}

SKEL_TEST(BuiltIns, ProductsAndSumsRoundApartUnlessAsked) {
  // The product is 1 - 2^-26, which rounds to 1.
  check_claims(R"(
    above * below - one == 0
    fma(above, below, -one) == -0x1p-26f)",
               "float above = one + 0x1p-13f, below = one - 0x1p-13f;");
}

SKEL_TEST(BuiltIns, IntegerDivisionNeverTraps) {
  if (on("opencl")) GTEST_SKIP() << "OpenCL leaves the results to the driver";
  check_claims(R"(
    7 / (unit - 1) == 0 && 7 % (unit - 1) == 7
    INT_MIN / -unit == INT_MIN && INT_MIN % -unit == 0
    all((uint2)(8, 9) / (uint2)(unit - 1, 2) == (uint2)(0, 4)))");
}

}  // namespace
}  // namespace skel::test
