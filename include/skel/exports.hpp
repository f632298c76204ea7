#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "skel/array.hpp"
#include "skel/val.hpp"

// What a source needs for skelc. Any other compiler builds the same source for the JIT. See docs/skelc.md.

#ifdef __SKELC__
#define SKEL_EXPORT __attribute__((annotate("skel::export")))
#define SKEL_FUNCTION __attribute__((annotate("skel::function"), used))
#else
/// Marks a function from `Input`s to an array, or a tuple of arrays, for skelc to compile ahead of time.
#define SKEL_EXPORT
/// Marks an ordinary function of numbers, which skelc lets skeletons take.
#define SKEL_FUNCTION
#endif

namespace skel {

namespace detail {

enum class FunctionAddress : std::uintptr_t {};

namespace untyped {

void check_input_rank(const Shape& shape, int rank);
Handle call_function(FunctionAddress function, std::vector<Handle> arguments);

}  // namespace untyped

template <class F>
inline constexpr bool is_cpp_function = false;
template <Element R, Element... A, bool is_noexcept>
inline constexpr bool is_cpp_function<R (*)(A...) noexcept(is_noexcept)> = true;

template <class F>
concept CppFunction = is_cpp_function<F>;

}  // namespace detail

/// An array of a checked rank. Any other rank is a `ShapeError`.
template <Element T, int Rank>
  requires(Rank >= 0 && Rank <= max_rank)
class Input : public Array<T> {
 public:
  template <ArrayLike X>
    requires std::same_as<detail::ElementOf<X>, T>
  Input(X&& x) : Array<T>(std::forward<X>(x)) {
    detail::untyped::check_input_rank(this->shape(), Rank);
  }
  /// From a host scalar.
  template <detail::Operand X>
    requires(Rank == 0 && !ArrayLike<X>)
  Input(const X& value)
      : Array<T>(detail::wrap<T>(detail::as_argument<T>("Input", value, current_device()).handle())) {}

  /// A parameter may be assigned to as any array may.
  using Array<T>::operator=;
};

/// Calls a `SKEL_FUNCTION` from within a skeleton's function. Throws `CompileError` if skelc has not seen it.
template <Element R, Element... A>
Val<R> call_function(R (*function)(A...), const std::type_identity_t<Val<A>>&... arguments) {
  constexpr const char* operation = "call_function";
  const detail::FunctionAddress address{reinterpret_cast<std::uintptr_t>(function)};
  return detail::traced<R>(
      operation, detail::untyped::call_function(address, {detail::value_of<A>(operation, arguments)...}));
}

}  // namespace skel
