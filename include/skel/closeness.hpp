#pragma once

#include "skel/functions.hpp"
#include "skel/operators.hpp"
#include "skel/reductions.hpp"

// Compares floating-point arrays within a tolerance, by NumPy's rule and with its defaults.
namespace skel {

/// Whether `|a - b| <= absolute + relative * |b|`. An infinity is close only to itself, and NaN to nothing.
template <class A, class B>
  requires detail::ArrayOperands<A, B>
Array<bool> isclose(const A& a, const B& b, double relative = 1e-5, double absolute = 1e-8) {
  using T = detail::SharedType<A, B>;
  detail::check_accepts<detail::Op::IsFinite, T>();
  // The tolerances may be too small for 16 bits.
  using Size = std::conditional_t<detail::NarrowFloat<T>, float, detail::PartOf<T>>;
  const Array<Size> gap = skel::cast<Size>(skel::abs(detail::elementwise<detail::Op::Sub>("isclose", a, b)));
  const Array<T> expected = detail::wrap<T>(detail::as_argument<T>("isclose", b, gap.device()).handle());
  return a == b ||
         (skel::isfinite(gap) && gap <= absolute + relative * skel::cast<Size>(skel::abs(expected)));
}

/// `all_of(isclose(a, b))`.
template <class A, class B>
  requires detail::ArrayOperands<A, B>
Array<bool> allclose(const A& a, const B& b, double relative = 1e-5, double absolute = 1e-8) {
  return skel::all_of(skel::isclose(a, b, relative, absolute));
}

}  // namespace skel
