#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "skel/detail/call.hpp"

// Loops on the device, for use inside a skeleton's function. Each element runs its own number of trips. The
// body returns the next state as a `std::tuple`, and the loop returns the last. A host scalar in the state
// keeps its own type.
namespace skel {

namespace detail {

namespace untyped {

std::vector<Handle> while_loop(const Tracing& loop, std::span<const Handle> initial,
                               std::span<const Handle> next, const Handle& condition);
/// The counter is the variable that follows the state.
std::vector<Handle> for_loop(const Tracing& loop, std::span<const Handle> initial,
                             std::span<const Handle> next, const Handle& begin, const Handle& end);

}  // namespace untyped

inline constexpr std::size_t longest_state = 63;

template <class X>
auto condition_of(const char* operation, const X& condition) {
  check_condition<X>();
  return value_of<SharedType<X>>(operation, condition);
}
inline Handle condition_of(const char* /*operation*/, Rejected /*condition*/) { return {}; }

/// `record` is given the open loop, the nodes of the initial state, and the state's variables.
template <std::size_t... k, class Record, class... State>
auto loop_with(const char* operation, const Record& record, std::index_sequence<k...> /*parts*/,
               const State&... state) {
  static_assert(sizeof...(k) > 0 && sizeof...(k) <= longest_state,
                "skel: a loop's state has 1 to 63 values.");
  const Handle initial[] = {value_of<SharedType<State>>(operation, state)...};
  const std::vector<Handle> last = [&] {
    const Tracing loop(operation);
    return record(loop, initial,
                  traced<SharedType<State>>(
                      operation, loop.variable(scalar_type_of<SharedType<State>>, static_cast<int>(k)))...);
  }();
  return regroup<true>(traced<SharedType<State>>(operation, last[k])...);
}

}  // namespace detail

/// Repeats `state = body(state...)` while `condition(state...)`, which is tested first.
template <class Condition, class Body, detail::Value... State>
auto while_loop(Condition&& condition, Body&& body, const State&... state) {
  constexpr const char* name = "while_loop";
  const auto record = [&](const detail::Tracing& loop, const auto& initial, const auto&... variables) {
    const detail::Handle goes_on =
        detail::condition_of(name, detail::call<detail::Role::WhileLoop>(condition, variables...));
    const auto next = detail::values_of<detail::SharedType<State>...>(
        name, detail::call<detail::Role::WhileLoop>(body, variables...));
    return detail::untyped::while_loop(loop, initial, next, goes_on);
  };
  return detail::loop_with(name, record, std::index_sequence_for<State...>(), state...);
}

/// Repeats `state = body(i, state...)` for i in [`begin`, `end`). `i` is a `Val<int64_t>` if both bounds are
/// host integers, and otherwise has their element type.
template <detail::Value Begin, detail::Value End, class Body, detail::Value... State>
auto for_loop(const Begin& begin, const End& end, Body&& body, const State&... state) {
  constexpr const char* name = "for_loop";
  using Counter = std::conditional_t<detail::Varying<Begin> || detail::Varying<End>,
                                     detail::SharedType<Begin, End>, std::int64_t>;
  detail::check_index<detail::SharedType<Begin, End>>();
  const detail::Handle first = detail::value_of<Counter>(name, begin);
  const detail::Handle limit = detail::value_of<Counter>(name, end);
  const auto record = [&](const detail::Tracing& loop, const auto& initial, const auto&... variables) {
    const auto counter =
        detail::traced<Counter>(name, loop.variable(detail::scalar_type_of<Counter>, sizeof...(State)));
    const auto next = detail::values_of<detail::SharedType<State>...>(
        name, detail::call<detail::Role::ForLoop>(body, counter, variables...));
    return detail::untyped::for_loop(loop, initial, next, first, limit);
  };
  return detail::loop_with(name, record, std::index_sequence_for<State...>(), state...);
}

}  // namespace skel
