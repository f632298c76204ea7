#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {

Value erf_from(Value x, Value (&exponential)(Value)) {
  const Value a = abs(x);
  const Value small = fma(polynomial(a * a, coefficients::erf), a, a);
  const Value t = at_most(a - 1, is_single(x) ? 3 : 5);
  const Value large = 1 - exponential(polynomial(t, coefficients::log2_erfc));
  return copy_sign(select(a < 1, small, large), x);
}

Value erf(Value x) { return erf_from(x, unguarded_exp2); }

Value erfc(Value x) {
  const Value a = at_most(abs(x), is_single(x) ? 10.1 : 27.3);
  // The factor beside e^(-a^2) falls like 1 / a. What is left is nearly flat, so rounding its argument is
  // safe.
  const Value factor = polynomial(a / (a + 3) - 0.5, coefficients::erfc) / (a + 0.5);
  const Value positive = scaled_exp(exact_product(-a, a), factor);
  return select(x < 0, 2 - positive, positive);
}

}  // namespace skel::math
