#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <utility>

namespace skel {

class Extent;

namespace detail {

/// Names a formula over the extents of a traced function's inputs. Outside tracing it is always `none`.
enum class Symbol : std::uint32_t { none };

enum class ExtentOp : std::uint8_t { Add, Sub, Mul, Div, Mod, Min, Max, Equal, Less };

/// Computes `a op b` with its formula. Throws `ShapeError` on overflow or division by zero.
Extent combine(ExtentOp op, Extent a, Extent b);

/// Notes that the traced program depends on this extent having its present value.
void pin(Extent extent);

}  // namespace detail

/// The length of an axis, or a position along one. It behaves as an `int64_t`.
///
/// While a function is traced for compiling ahead of time, arithmetic also builds a formula over the
/// inputs' extents, and every comparison or conversion becomes a condition of the saved plan.
class Extent {
 public:
  constexpr Extent() = default;
  template <std::integral Integer>
  constexpr Extent(Integer value) : value_(static_cast<std::int64_t>(value)) {}
  constexpr Extent(std::int64_t value, detail::Symbol symbol) : value_(value), symbol_(symbol) {}

  constexpr operator std::int64_t() const {
    if (is_symbolic()) detail::pin(*this);
    return value_;
  }

  /// The present value, for messages and heuristics: a saved plan does not depend on it.
  constexpr std::int64_t hint() const { return value_; }
  constexpr detail::Symbol symbol() const { return symbol_; }
  constexpr bool is_symbolic() const { return symbol_ != detail::Symbol::none; }

 private:
  std::int64_t value_ = 0;
  detail::Symbol symbol_ = detail::Symbol::none;
};

namespace detail {

template <class T>
concept ExtentLike = std::integral<T> || std::same_as<T, Extent>;

template <class A, class B>
concept ExtentOperands = ExtentLike<A> && ExtentLike<B> && !(std::integral<A> && std::integral<B>);

}  // namespace detail

#define SKEL_EXTENT_OPERATOR(symbol, op)                \
  template <class A, class B>                           \
    requires detail::ExtentOperands<A, B>               \
  Extent operator symbol(A a, B b) {                    \
    return detail::combine(detail::ExtentOp::op, a, b); \
  }                                                     \
  template <detail::ExtentLike B>                       \
  Extent& operator symbol##=(Extent & a, B b) {         \
    return a = a symbol b;                              \
  }
SKEL_EXTENT_OPERATOR(+, Add)
SKEL_EXTENT_OPERATOR(-, Sub)
SKEL_EXTENT_OPERATOR(*, Mul)
SKEL_EXTENT_OPERATOR(/, Div)
SKEL_EXTENT_OPERATOR(%, Mod)
#undef SKEL_EXTENT_OPERATOR

inline Extent operator-(Extent a) { return 0 - a; }
inline Extent& operator++(Extent& a) { return a += 1; }
inline Extent& operator--(Extent& a) { return a -= 1; }
inline Extent operator++(Extent& a, int) { return std::exchange(a, a + 1); }
inline Extent operator--(Extent& a, int) { return std::exchange(a, a - 1); }

#define SKEL_EXTENT_COMPARISON(symbol, op, first, second, outcome)                                       \
  template <class A, class B>                                                                            \
    requires detail::ExtentOperands<A, B>                                                                \
  constexpr bool operator symbol(A left, B right) {                                                      \
    const Extent a = left;                                                                               \
    const Extent b = right;                                                                              \
    if (!a.is_symbolic() && !b.is_symbolic()) return a.hint() symbol b.hint();                           \
    return static_cast<std::int64_t>(detail::combine(detail::ExtentOp::op, first, second)) == (outcome); \
  }
SKEL_EXTENT_COMPARISON(==, Equal, a, b, 1)
SKEL_EXTENT_COMPARISON(!=, Equal, a, b, 0)
SKEL_EXTENT_COMPARISON(<, Less, a, b, 1)
SKEL_EXTENT_COMPARISON(>=, Less, a, b, 0)
SKEL_EXTENT_COMPARISON(>, Less, b, a, 1)
SKEL_EXTENT_COMPARISON(<=, Less, b, a, 0)
#undef SKEL_EXTENT_COMPARISON

}  // namespace skel
