#include "test/math/truth.hpp"

#include <fmt/core.h>
#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace skel::test {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "a true value needs more bits than a double");

void compute(Op op, mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y) {
  const auto unary = [&](auto function) { function(result, x, MPFR_RNDN); };
  const auto binary = [&](auto function) { function(result, x, y, MPFR_RNDN); };
  switch (op) {
    case Op::Div: return binary(mpfr_div);
    case Op::Mod: return binary(mpfr_fmod);
    case Op::Sqrt: return unary(mpfr_sqrt);
    case Op::Rsqrt:  // MPFR's own gives +inf for -0, where IEEE 754 has -inf.
      unary(mpfr_sqrt);
      mpfr_ui_div(result, 1, result, MPFR_RNDN);
      return;
    case Op::Cbrt: return unary(mpfr_cbrt);
    case Op::Hypot: return binary(mpfr_hypot);
    case Op::Pow: return binary(mpfr_pow);
    case Op::Exp: return unary(mpfr_exp);
    case Op::Exp2: return unary(mpfr_exp2);
    case Op::Expm1: return unary(mpfr_expm1);
    case Op::Log: return unary(mpfr_log);
    case Op::Log2: return unary(mpfr_log2);
    case Op::Log10: return unary(mpfr_log10);
    case Op::Log1p: return unary(mpfr_log1p);
    case Op::Sin: return unary(mpfr_sin);
    case Op::Cos: return unary(mpfr_cos);
    case Op::Tan: return unary(mpfr_tan);
    case Op::Asin: return unary(mpfr_asin);
    case Op::Acos: return unary(mpfr_acos);
    case Op::Atan: return unary(mpfr_atan);
    case Op::Atan2: return binary(mpfr_atan2);
    case Op::Sinh: return unary(mpfr_sinh);
    case Op::Cosh: return unary(mpfr_cosh);
    case Op::Tanh: return unary(mpfr_tanh);
    case Op::Erf: return unary(mpfr_erf);
    case Op::Erfc: return unary(mpfr_erfc);
    default: throw std::invalid_argument(fmt::format("{} has no true value", info(op).name));
  }
}

bool is_special(double x) { return x == 0 || !std::isfinite(x); }

}  // namespace

long double true_value(Op op, double x, double y) {
  MPFR_DECL_INIT(first, 53);
  MPFR_DECL_INIT(second, 53);
  MPFR_DECL_INIT(result, 64);
  mpfr_set_d(first, x, MPFR_RNDN);
  mpfr_set_d(second, y, MPFR_RNDN);
  compute(op, result, first, second);
  return mpfr_get_ld(result, MPFR_RNDN);
}

template <class T>
double error_in_ulps(Op op, Sample<T> arguments, T result) {
  const long double truth = true_value(op, arguments.x, arguments.y);
  const bool has_special_argument =
      is_special(arguments.x) || (info(op).arity == 2 && is_special(arguments.y));
  using Limits = std::numeric_limits<T>;
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(truth)) return std::isnan(result) ? 0 : wrong;
  if (std::isnan(result) || std::signbit(result) != std::signbit(truth)) return wrong;
  const auto rounded = static_cast<T>(truth);
  if (has_special_argument || truth == 0 || std::isinf(rounded)) return result == rounded ? 0 : wrong;
  const int last_place = std::max(std::ilogb(truth) + 1, Limits::min_exponent) - Limits::digits;
  return static_cast<double>(std::ldexp(std::abs(result - truth), -last_place));
}

template double error_in_ulps(Op, Sample<float>, float);
template double error_in_ulps(Op, Sample<double>, double);

}  // namespace skel::test
