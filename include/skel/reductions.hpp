#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>

#include "skel/array.hpp"
#include "skel/detail/expression.hpp"

// Each reduction takes `(x)`, `(x, axis)` or `(x, {axes})`, and a trailing `keepdims`.
namespace skel {

namespace detail {

struct KeepDims {
  template <std::same_as<bool> Bool>
  constexpr KeepDims(Bool keep) : value(keep) {}

  bool value;
};

/// Users' binaries hold these values: only append.
enum class Reduction : std::uint8_t {
  Sum,
  Prod,
  Min,
  Max,
  Mean,
  Variance,
  Stddev,
  ArgMin,
  ArgMax,
  Count,
  AllOf,
  AnyOf
};

namespace untyped {

Handle reduce(Reduction reduction, const Argument& x, KeepDims keep);
Handle reduce(Reduction reduction, const Argument& x, KeepDims keep, std::span<const Extent> axes);

}  // namespace untyped

template <Reduction reduction, class X, class... Axes>
auto reduce_with(const X& x, KeepDims keep, const Axes&... axes) {
  using enum Reduction;
  using T = ElementOf<X>;
  if constexpr (reduction == Sum || reduction == Prod) {
    constexpr bool is_number = !std::same_as<T, bool>;
    static_assert(is_number,
                  "skel: bool arrays have no arithmetic; use count(x), or convert with cast<int>(x).");
  } else if constexpr (reduction == Mean || reduction == Variance || reduction == Stddev) {
    check_accepts<Op::Sqrt, T>();
  } else if constexpr (reduction == Count || reduction == AllOf || reduction == AnyOf) {
    check_condition<X>();
  } else {
    check_accepts<Op::Less, T>();
  }
  constexpr bool counts = reduction == ArgMin || reduction == ArgMax || reduction == Count;
  using Result = std::conditional_t<reduction == Variance || reduction == Stddev, PartOf<T>, T>;
  return wrap<std::conditional_t<counts, std::int64_t, Result>>(untyped::reduce(reduction, x, keep, axes...));
}

/// A second argument that shows `min` or `max` to be meant element-wise.
template <class Y, class X>
concept NotAnAxis = Varying<Y> || std::floating_point<Y> || NarrowFloat<Y> || IsVal<X>;

template <class X>
auto reject_elementwise_extremum() {
  constexpr bool is_reduction = never<X>;
  static_assert(is_reduction,
                "skel: min and max reduce an array over axes; the element-wise forms are minimum(a, b) and "
                "maximum(a, b).");
  return Array<ElementOf<X>>();
}

}  // namespace detail

/// Keeps the reduced axes, with extent 1, so that the result broadcasts against the operand.
inline constexpr detail::KeepDims keepdims = true;

// Braces could also make a second array, for `std::max` or `std::count`. An initializer list is the better
// match.
#define SKEL_REDUCTION(name, reduction)                                                      \
  template <ArrayLike X>                                                                     \
  auto name(const X& x, detail::KeepDims keep = false) {                                     \
    return detail::reduce_with<detail::Reduction::reduction>(x, keep);                       \
  }                                                                                          \
  template <ArrayLike X>                                                                     \
  auto name(const X& x, const detail::Integers& axes, detail::KeepDims keep = false) {       \
    return detail::reduce_with<detail::Reduction::reduction>(x, keep, axes);                 \
  }                                                                                          \
  template <ArrayLike X>                                                                     \
  auto name(const X& x, std::initializer_list<Extent> axes, detail::KeepDims keep = false) { \
    return detail::reduce_with<detail::Reduction::reduction>(x, keep, axes);                 \
  }

SKEL_REDUCTION(sum, Sum)
SKEL_REDUCTION(prod, Prod)
SKEL_REDUCTION(min, Min)
SKEL_REDUCTION(max, Max)
SKEL_REDUCTION(mean, Mean)
SKEL_REDUCTION(variance, Variance)
SKEL_REDUCTION(stddev, Stddev)
SKEL_REDUCTION(argmin, ArgMin)
SKEL_REDUCTION(argmax, ArgMax)
SKEL_REDUCTION(count, Count)
SKEL_REDUCTION(all_of, AllOf)
SKEL_REDUCTION(any_of, AnyOf)
#undef SKEL_REDUCTION

// The last overload has the signature of `std::min` and `std::max`, and wins by its constraint.
#define SKEL_NOT_ELEMENTWISE(name)                     \
  template <detail::Varying X, detail::NotAnAxis<X> Y> \
  auto name(const X& /*x*/, const Y& /*y*/) {          \
    return detail::reject_elementwise_extremum<X>();   \
  }                                                    \
  template <detail::HostScalar S, detail::Varying X>   \
  auto name(const S& /*s*/, const X& /*x*/) {          \
    return detail::reject_elementwise_extremum<X>();   \
  }                                                    \
  template <detail::Varying X>                         \
  auto name(const X& /*x*/, const X& /*y*/) {          \
    return detail::reject_elementwise_extremum<X>();   \
  }
SKEL_NOT_ELEMENTWISE(min)
SKEL_NOT_ELEMENTWISE(max)
#undef SKEL_NOT_ELEMENTWISE

/// `sum(a * b)`.
template <class A, class B>
  requires detail::ArrayOperands<A, B>
auto dot(const A& a, const B& b) {
  return skel::sum(detail::elementwise<detail::Op::Mul>("dot", a, b));
}

}  // namespace skel
