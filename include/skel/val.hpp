#pragma once

#include <concepts>
#include <iosfwd>
#include <utility>

#include "skel/array.hpp"
#include "skel/detail/tracing.hpp"

namespace skel {

namespace detail {

/// What can be one value in a user's function: a `Val`, a host scalar, or an array of rank 0.
template <class X>
concept Value = Varying<X> || HostScalar<X>;

template <class T, Value X>
Handle value_of(const char* operation, const X& x) {
  if constexpr (IsVal<X>) {
    check_operand<T, X>();
    untyped::check_reach(operation, Access::origin(x));
    return Access::node(x);
  } else {
    if constexpr (ArrayLike<X>) untyped::check_capture(operation, x.shape(), x.device());
    return as_argument<T>(operation, x, untyped::tracing_device(operation)).handle();
  }
}

}  // namespace detail

/// Stands for one element in a skeleton's function, and records the element-wise operations that are applied
/// to it. It is valid only within the call of the function, or of the loop's body, that made it.
template <Element T>
class Val {
 public:
  using value_type = T;
  using is_skel_val = void;

  /// Zero.
  Val() : Val(T{}) {}
  /// From a host scalar, or an array of rank 0.
  template <detail::Value X>
  Val(const X& value) : Val(detail::value_of<T>("Val", value), detail::untyped::current_origin("Val")) {}
  // With no move, a `Val` is never left without a value.
  Val(const Val&) = default;
  Val& operator=(const Val&) & = default;
  ~Val() = default;

  template <std::same_as<bool> Bool>
  operator Bool() const {
    static_assert(detail::never<Bool>,
                  "skel: a Val is not known while it is traced, so it cannot steer if, while or ?:; use "
                  "select(condition, a, b) or while_loop.");
    return false;
  }
  template <detail::HostNumber Number>
  explicit(!detail::ForStandardMath<Number>) operator Number() const {
    static_assert(detail::never<Number>,
                  "skel: a Val is not a host number; use cast<T>(v) to convert, and sqrt(v) rather than "
                  "std::sqrt(v).");
    return {};
  }

 private:
  friend detail::Access;

  Val(detail::Handle node, detail::Origin origin) : node_(std::move(node)), origin_(origin) {}

  detail::Handle node_;
  detail::Origin origin_;
};

template <detail::Value X>
Val(X) -> Val<detail::SharedType<X>>;

template <detail::IsVal X>
std::ostream& operator<<(std::ostream& out, const X& /*value*/) {
  static_assert(detail::never<X>,
                "skel: a Val is not known while it is traced; return it, and print the resulting array.");
  return out;
}

namespace detail {

/// A value of the function or loop that is being traced.
template <class T>
Val<T> traced(const char* operation, Handle node) {
  return Access::make<Val<T>>(std::move(node), untyped::current_origin(operation));
}

}  // namespace detail
}  // namespace skel
