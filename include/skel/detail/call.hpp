#pragma once

#include <type_traits>

#include "skel/detail/tuples.hpp"
#include "skel/exports.hpp"

// Calls a user's function, or says in one sentence why a skeleton cannot.
namespace skel::detail {

/// What a function is for, which decides what it must take.
enum class Role { Map, Generate, Stencil, Combine, WhileLoop, ForLoop };

template <class F, class... Arguments>
concept Takes = requires(F& function, Arguments&... arguments) { function(arguments...); };

template <class F, class... Arguments>
concept TakesAsCppFunction = CppFunction<std::decay_t<F>> && requires(F& function, Arguments&... arguments) {
  call_function(function, arguments...);
};

/// A generic lambda is never asked what else it takes, since that would compile its body.
template <class F, class... Arguments>
concept TakesHostNumbers = requires { &F::operator(); } && Takes<F, ElementOf<Arguments>...>;

template <Role role, class F, class... Arguments>
auto reject_function() {
  constexpr bool fits = never<F>;
  if constexpr (TakesHostNumbers<F, Arguments...>)
    static_assert(fits, "skel: a skeleton passes Vals, not numbers; declare the lambda's parameters auto.");
  else if constexpr (role == Role::Map)
    static_assert(fits, "skel: this function must take one auto parameter for each array.");
  else if constexpr (role == Role::Generate)
    static_assert(fits, "skel: generate's function must take one auto parameter for each axis.");
  else if constexpr (role == Role::Stencil)
    static_assert(fits, "skel: a stencil's function must take one auto parameter, the window.");
  else if constexpr (role == Role::Combine)
    static_assert(fits, "skel: a function that combines elements must take two auto parameters.");
  else if constexpr (role == Role::WhileLoop)
    static_assert(
        fits,
        "skel: while_loop's condition and body must take one auto parameter for each part of the state.");
  else
    static_assert(fits,
                  "skel: for_loop's body must take the counter, then one auto parameter for each part of the "
                  "state.");
}

/// Gives the function its own copies, which it may take in any way.
template <Role role, class F, class... Arguments>
auto call(F& function, Arguments... arguments) {
  if constexpr (TakesAsCppFunction<F, Arguments...>) {
    return call_function(function, arguments...);
  } else if constexpr (!Takes<F, Arguments...>) {
    reject_function<role, F, Arguments...>();
    return Rejected{};
  } else if constexpr (!ValueOrTuple<std::decay_t<decltype(function(arguments...))>>) {
    constexpr bool gives_values = never<F>;
    static_assert(gives_values, "skel: this function must return a Val, a number or a std::tuple of those.");
    return Rejected{};
  } else {
    return function(arguments...);
  }
}

}  // namespace skel::detail
