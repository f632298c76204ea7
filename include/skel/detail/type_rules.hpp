#pragma once

#include <concepts>
#include <type_traits>

#include "skel/detail/host_scalar.hpp"
#include "skel/detail/ops.hpp"

namespace skel {

/// An `Array` or an expression, with any qualifiers. Its `value_type` is its element type.
template <class X>
concept ArrayLike = requires { typename std::remove_cvref_t<X>::is_skel_array; };

// The checks return `auto` so that they are instantiated at once, and theirs is the first error.
// They assert a named constant, since Clang prints the condition, with all its types, before the message.
namespace detail {

template <class X>
using ElementOf = typename std::remove_cvref_t<X>::value_type;

template <class X>
concept IsVal = requires { typename std::remove_cvref_t<X>::is_skel_val; };

/// What has an element type, and may differ from element to element.
template <class X>
concept Varying = ArrayLike<X> || IsVal<X>;

template <class X>
concept Operand = ArrayLike<X> || HostScalar<X>;

/// What an element-wise operation takes: host scalars alone are left to the host's own functions.
template <class... X>
concept Operands = ((Varying<X> || HostScalar<X>) && ...) && (Varying<X> || ...);

template <class... X>
concept ArrayOperands = Operands<X...> && (Operand<X> && ...);

template <class...>
inline constexpr bool never = false;

template <class First, class... Rest>
constexpr auto zero_of_shared_type() {
  if constexpr (Varying<First>)
    return ElementOf<First>{};
  else if constexpr ((Varying<Rest> || ...))
    return zero_of_shared_type<Rest...>();
  else
    return std::common_type_t<OwnType<First>, OwnType<Rest>...>{};
}

/// The element type of the first array, or the common type of scalars alone.
template <class... X>
using SharedType = decltype(zero_of_shared_type<X...>());

/// True also of distinct names for one representation, such as `long` and `long long`.
template <class A, class B>
concept SameElement = Element<A> && Element<B> && scalar_type_of<A> == scalar_type_of<B>;

template <class T, class X>
constexpr auto check_operand() {
  if constexpr (Varying<X>) {
    constexpr bool types_match = SameElement<T, ElementOf<X>>;
    if constexpr (IsVal<X>)
      static_assert(types_match,
                    "skel: these values have different element types; convert one with cast<T>(x), or start "
                    "a loop's state with the type that it needs, as 0.0f rather than 0.");
    else
      static_assert(types_match,
                    "skel: these arrays have different element types; convert one with cast<T>(x).");
  } else if constexpr (Complex<OwnType<X>>) {
    constexpr bool scalar_fits = Complex<T>;
    static_assert(scalar_fits,
                  "skel: a complex scalar cannot take a real array's type; convert the array with "
                  "cast<std::complex<float>>(x).");
  } else {
    constexpr bool scalar_fits = !std::integral<T> || !RealFloat<OwnType<X>>;
    static_assert(scalar_fits,
                  "skel: a floating-point scalar cannot take an integer or bool array's type; convert the "
                  "array with cast<float>(x).");
  }
}

template <Op op, class T>
constexpr auto check_accepts() {
  constexpr bool accepted = accepts(op, scalar_type_of<T>);
  if constexpr (info(op).accepts == Accepts::Complex)
    static_assert(accepted, "skel: this function needs complex elements; make them with make_complex(x, 0).");
  else if constexpr (Complex<T> && info(op).accepts == Accepts::Ordered)
    static_assert(accepted, "skel: complex numbers have no order; use abs(z), real(z) or imag(z).");
  else if constexpr (Complex<T>)
    static_assert(accepted, "skel: this needs real elements; apply it to real(z), imag(z) or abs(z).");
  else if constexpr (std::same_as<T, bool>)
    static_assert(accepted,
                  "skel: bool arrays have no arithmetic; convert with cast<int>(x) or cast<float>(x).");
  else if constexpr (std::integral<T> || info(op).accepts == Accepts::Part)
    static_assert(accepted,
                  "skel: this function needs float or double elements; convert with cast<float>(x).");
  else
    static_assert(accepted,
                  "skel: bit operations need integer elements; convert with cast<T>(x) or bit_cast<T>(x).");
}

template <class X>
constexpr auto check_index() {
  constexpr bool is_index = is_integer(scalar_type_of<SharedType<X>>);
  static_assert(is_index,
                "skel: indices need integer elements; convert with cast<int>(x), or use filter with a mask.");
}

template <class X>
constexpr auto check_condition() {
  constexpr bool is_bool = std::same_as<SharedType<X>, bool>;
  static_assert(is_bool,
                "skel: this needs bool elements; compare, as in x != 0, or convert with cast<bool>(x).");
}

}  // namespace detail
}  // namespace skel
