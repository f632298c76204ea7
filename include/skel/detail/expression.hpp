#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include "skel/array.hpp"
#include "skel/detail/statement.hpp"
#include "skel/detail/type_rules.hpp"
#include "skel/val.hpp"

namespace skel::detail {

template <class T, class Operations>
class Expression;

template <class X>
constexpr auto reject_assignment() {
  constexpr bool is_array = never<X>;
  static_assert(
      is_array,
      "skel: this variable holds an expression, which cannot change; declare it as Array, not auto.");
}

/// An operand with a longer tape is recorded first, which keeps types small. It still fuses.
inline constexpr std::size_t longest_operand = 48;

template <class X>
concept ShortExpression = IsExpression<X> && (std::remove_cvref_t<X>::Tree::length <= longest_operand);

template <class X>
concept IsExtent = std::same_as<std::remove_cvref_t<X>, Extent>;

template <class T, class X>
struct TermFor {
  // An extent is an array of rank 0, so that it can stay symbolic.
  using type = Term<Varying<X> || IsExtent<X> ? Op::Array : Op::Scalar, scalar_type_of<T>>;
};
template <class T, class X>
  requires Complex<std::remove_cvref_t<X>>
struct TermFor<T, X> {
  using Part = Term<Op::Scalar, scalar_type_of<PartOf<T>>>;
  using type = Term<Op::MakeComplex, scalar_type_of<T>, Part, Part>;
};
template <class T, ShortExpression X>
struct TermFor<T, X> {
  using type = typename std::remove_cvref_t<X>::Tree;
};

/// The tree of operand `X` where the operation wants a `T`.
template <class T, class X>
using TermOf = typename TermFor<T, X>::type;

/// A condition that is a host scalar: it stays `bool` whatever the other operands are.
struct Flag {
  bool value;
};

/// An `Extent`, with the device that its node must be on.
struct PlacedExtent {
  Extent value;
  Device device;
};

/// Element-wise work that is not recorded yet. It owns its operands.
template <class T, class Operations>
class Expression : public ArrayInterface<Expression<T, Operations>, T> {
 public:
  using Tree = Operations;

  /// `operands` are the tree's leaves and subtrees, from left to right. Host scalars become `Scalar`s.
  template <class Scalar, class... X>
  Expression(std::type_identity<Scalar> /*tag*/, const char* operation, X&&... operands) {
    LeafWriter writer{operation, frame_, arrays_, scalars_.data()};
    if constexpr ((IsExtent<X> || ...)) {
      const Device home = device_of_first_array(operands...);
      (append<Scalar>(writer, place(std::forward<X>(operands), home)), ...);
    } else {
      (append<Scalar>(writer, std::forward<X>(operands)), ...);
    }
  }

  Expression(const Expression&) = default;
  Expression(Expression&&) noexcept = default;
  Expression& operator=(const Expression&) & = default;
  Expression& operator=(Expression&&) & noexcept = default;
  ~Expression() = default;

  template <Operand X>
    requires(!std::same_as<std::remove_cvref_t<X>, Expression>)
  Expression& operator=(X&& /*value*/) & {
    reject_assignment<X>();
    return *this;
  }

 private:
  friend Access;
  friend Argument;
  template <Element>
  friend class skel::Array;
  template <class, class>
  friend class Expression;

  const graph::Node* model() const { return frame_.model; }

  Handle record() && {
    static const graph::Tape& tape = untyped::intern(tape_entries<Tree>);
    const Frame frame = std::move(frame_);
    return untyped::record(tape, frame, arrays_, scalars_);
  }

  template <class First, class... Rest>
  static Device device_of_first_array(const First& first, const Rest&... rest) {
    if constexpr (ArrayLike<First>)
      return first.device();
    else
      return device_of_first_array(rest...);
  }

  template <class X>
  static decltype(auto) place(X&& operand, [[maybe_unused]] Device home) {
    if constexpr (IsExtent<X>)
      return PlacedExtent{operand, home};
    else
      return std::forward<X>(operand);
  }

  template <class Scalar, class X>
  static void append(LeafWriter& writer, X&& operand) {
    using Plain = std::remove_cvref_t<X>;
    if constexpr (IsExpression<X> && !std::same_as<X, Plain>) {
      append<Scalar>(writer, Plain(operand));
    } else if constexpr (ShortExpression<X>) {
      writer.add_expression(operand.frame_, operand.arrays_, operand.scalars_);
    } else if constexpr (IsExpression<X>) {
      writer.add_array(std::forward<X>(operand).record(), scalar_type_of<ElementOf<X>>);
    } else if constexpr (ArrayLike<X>) {
      writer.add_array(Access::handle(std::forward<X>(operand)), scalar_type_of<ElementOf<X>>);
    } else if constexpr (std::same_as<Plain, PlacedExtent>) {
      constexpr ScalarType type = scalar_type_of<Scalar>;
      writer.add_array(untyped::scalar(writer.operation, type, operand.value, operand.device), type);
    } else if constexpr (std::same_as<Plain, Flag>) {
      writer.add_scalar(to_bits(operand.value));
    } else if constexpr (Complex<Plain>) {
      append<Scalar>(writer, operand.real());
      append<Scalar>(writer, operand.imag());
    } else {
      writer.add_scalar(scalar_bits<Scalar>(writer.operation, as_element(operand)));
    }
  }

  Frame frame_;
  Handle arrays_[Tree::arrays];
  std::array<Bits, Tree::scalars> scalars_;
};

/// An operand beside a `Val`, in a form that an expression takes.
template <class X>
auto beside_val([[maybe_unused]] const char* operation, const X& operand) {
  if constexpr (ArrayLike<X>) untyped::check_capture(operation, operand.shape(), operand.device());
  if constexpr (IsVal<X>)
    return wrap<ElementOf<X>>(value_of<ElementOf<X>>(operation, operand));
  else
    return operand;
}

/// The expression for `Tree`, or if an operand is a `Val`, a `Val` that has recorded it.
template <class T, class Tree, class Scalar, class... X>
auto build(const char* operation, X&&... operands) {
  const std::type_identity<Scalar> scalars;
  if constexpr ((IsVal<X> || ...))
    return traced<T>(operation, Access::handle(Array<T>(Expression<T, Tree>(
                                    scalars, operation, beside_val(operation, operands)...))));
  else
    return Expression<T, Tree>(scalars, operation, std::forward<X>(operands)...);
}

/// The operation `op` of the table, on operands that share an element type.
template <Op op, class... X>
auto elementwise(const char* operation, X&&... operands) {
  using T = SharedType<X...>;
  using Result = std::conditional_t<info(op).gives == Gives::Bool, bool,
                                    std::conditional_t<info(op).gives == Gives::Part, PartOf<T>, T>>;
  (check_operand<T, X>(), ...);
  if constexpr (((!Varying<X> || SameElement<T, SharedType<X>>) && ...)) check_accepts<op, T>();
  return build<Result, Term<op, scalar_type_of<Result>, TermOf<T, X>...>, T>(operation,
                                                                             std::forward<X>(operands)...);
}

/// `Op::Cast` or `Op::BitCast`, or nothing at all if the representation stays.
template <Op op, class To, class X>
auto convert(const char* operation, X&& x) {
  using From = ElementOf<X>;
  using Tree = std::conditional_t<SameElement<To, From>, TermOf<From, X>,
                                  Term<op, scalar_type_of<To>, TermOf<From, X>>>;
  return build<To, Tree, From>(operation, std::forward<X>(x));
}

/// The comparison that gives the same answer with its operands exchanged.
constexpr Op mirrored(Op op) {
  switch (op) {
    case Op::Less: return Op::Greater;
    case Op::LessEqual: return Op::GreaterEqual;
    case Op::Greater: return Op::Less;
    case Op::GreaterEqual: return Op::LessEqual;
    default: return op;
  }
}

/// Compares with the true value of an integer that the element type may not hold. Such a value gives one
/// answer everywhere, which a flag forces: that is cheaper than widening the elements, and is one kernel.
template <Op op, class X, class Integer>
auto compare_exactly(const char* operation, X&& x, Integer value) {
  using T = ElementOf<X>;
  Side side = Side::Within;
  if constexpr (IsExtent<Integer>)
    side = side_of(value, scalar_type_of<T>);
  else
    side = side_of<T>(value);
  if (side == Side::Below) value = static_cast<Integer>(+std::numeric_limits<T>::min());
  if (side == Side::Above) value = static_cast<Integer>(std::numeric_limits<T>::max());

  // Against the nearest value of `T`, a strict comparison can only be wrongly false, and others wrongly true.
  constexpr bool strict = op == Op::Less || op == Op::Greater || op == Op::NotEqual;
  const bool wrong = op == Op::Less || op == Op::GreaterEqual   ? side == Side::Above
                     : op == Op::Greater || op == Op::LessEqual ? side == Side::Below
                                                                : side != Side::Within;
  using Nearest = Term<op, ScalarType::Bool, TermOf<T, X>, TermOf<T, Integer>>;
  using Tree = Term<strict ? Op::Or : Op::And, ScalarType::Bool, Nearest, TermOf<bool, Flag>>;
  return build<bool, Tree, T>(operation, std::forward<X>(x), value, Flag{wrong == strict});
}

template <class S, class X>
concept MayExceed = HostScalar<S> && std::integral<OwnType<S>> && std::integral<ElementOf<X>> &&
                    !always_fits<ElementOf<X>, OwnType<S>>;

template <Op op, class A, class B>
auto compare(const char* operation, A&& a, B&& b) {
  if constexpr (MayExceed<A, B>)
    return compare<mirrored(op)>(operation, std::forward<B>(b), a);
  else if constexpr (!MayExceed<B, A>)
    return elementwise<op>(operation, std::forward<A>(a), std::forward<B>(b));
  else if constexpr (IsExtent<B>)
    return compare_exactly<op>(operation, std::forward<A>(a), b);
  else
    return compare_exactly<op>(operation, std::forward<A>(a), as_element(b));
}

template <class X>
auto truth(const char* operation, X&& x) {
  if constexpr (Varying<X>)
    return convert<Op::Cast, bool>(operation, std::forward<X>(x));
  else
    return as_element(x) != OwnType<X>{};
}

template <Op op, class A, class B>
auto logical(const char* operation, A&& a, B&& b) {
  check_operand<SharedType<A, B>, A>();
  check_operand<SharedType<A, B>, B>();
  return elementwise<op>(operation, truth(operation, std::forward<A>(a)),
                         truth(operation, std::forward<B>(b)));
}

}  // namespace skel::detail
