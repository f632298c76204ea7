#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {

Value erf_from(Value x, Value (&exponential)(Value)) {
  const Value a = abs(x);
  const Value small = fma(polynomial(a * a, coefficients::erf), a, a);
  const Value t = at_most(a - 1, is_single(x) ? 3 : 5);
  const Value large = 1 - exponential(polynomial(t, coefficients::log2_erfc));
  return with_sign_of(select(a < 1, small, large), x);
}

Value erf(Value x) { return erf_from(x, unguarded_exp2); }

Value erfc(Value x) {
  const Value a = at_most(abs(x), is_single(x) ? 10.1 : 27.3);
  // The factor beside e^(-a^2) is (1/2 + u p(u)) / (a + 1/2), where u = a / (a + 3). One division serves both
  // quotients: `p` is small enough to hide the errors in `u`, and a residual corrects the other.
  const Value inverse_of_both = 1 / ((a + 3) * (a + 0.5));
  const Value u = a * (a + 0.5) * inverse_of_both;
  const Value inverse = (a + 3) * inverse_of_both;
  const Value p = polynomial(u - 0.5, coefficients::erfc);
  const Value estimate = fma(u, p, 0.5) * inverse;
  const Value residual = fma(u, p, fma(estimate, -a, fma(estimate, -0.5, 0.5)));
  const Value factor = fma(residual, inverse, estimate);
  const Value positive = scaled_exp(exact_product(-a, a), factor);
  return select(x < 0, 2 - positive, positive);
}

}  // namespace skel::math
