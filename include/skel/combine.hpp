#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "skel/detail/call.hpp"
#include "skel/reductions.hpp"
#include "skel/skeletons.hpp"

// Skeletons that combine elements with a user's associative function of two values. `identity` is a host
// scalar or an array of rank 0. If `x` is a `std::tuple` of arrays, which broadcast, then `identity`, the
// function's arguments and both results are tuples too.
namespace skel {

namespace detail {

/// Arrays, and the traced function that is to combine their elements.
struct Combination {
  const Tracing& tracing;
  std::span<const Handle> operands;
  std::span<const Handle> identities;
  std::span<const Handle> combined;
};

namespace untyped {

std::vector<Handle> reduce(const Combination& combination, KeepDims keep);
std::vector<Handle> reduce(const Combination& combination, KeepDims keep, std::span<const Extent> axes);
std::vector<Handle> scan(const Combination& combination, Extent axis);
std::vector<Handle> exclusive_scan(const Combination& combination, Extent axis);
/// Views of shapes {n, 1, d} and {1, m, d}.
std::pair<Handle, Handle> pair_up(const Argument& left, const Argument& right);

}  // namespace untyped

template <class X>
inline constexpr bool is_array_tuple = false;
template <ArrayLike First, ArrayLike... Rest>
inline constexpr bool is_array_tuple<std::tuple<First, Rest...>> = true;

template <class X>
concept ArrayOrTuple = ArrayLike<X> || is_array_tuple<X>;

/// A GPU keeps the partial results of a whole group on chip.
inline constexpr std::size_t longest_combined_tuple = 8;

template <bool is_tuple, class... T, std::size_t... k, class F, class Identity, class Record>
auto combine_parts(const char* operation, F& function, const Identity& identity, const Record& record,
                   std::index_sequence<k...> /*parts*/, const Array<T>&... x) {
  static_assert(sizeof...(T) <= longest_combined_tuple,
                "skel: reduce and scan take tuples of at most 8 arrays.");
  const Handle operands[] = {Argument(x).handle()...};
  const Tracing tracing(operation, operands);
  const auto argument = [&](int side) {
    return regroup<is_tuple>(
        traced<T>(operation, tracing.variable(scalar_type_of<T>, 2 * static_cast<int>(k) + side))...);
  };
  const auto identities = values_of<T...>(operation, identity);
  const auto combined = values_of<T...>(operation, call<Role::Combine>(function, argument(0), argument(1)));
  const std::vector<Handle> results = record(Combination{tracing, operands, identities, combined});
  return regroup<is_tuple>(wrap<T>(results[k])...);
}

template <class F, class Identity, class X, class Record>
auto combine_with(const char* operation, F& function, const Identity& identity, const X& x,
                  const Record& record) {
  return spread(x, [&](const auto&... parts) {
    return combine_parts<IsTuple<X>>(operation, function, identity, record,
                                     std::make_index_sequence<sizeof...(parts)>(), Array(parts)...);
  });
}

}  // namespace detail

/// Combines all elements. The function must also be commutative.
template <class F, class Identity, detail::ArrayOrTuple X>
auto reduce(F&& function, const Identity& identity, const X& x, detail::KeepDims keep = false) {
  return detail::combine_with("reduce", function, identity, x, [&](const detail::Combination& combination) {
    return detail::untyped::reduce(combination, keep);
  });
}
/// Combines along one axis, or several.
template <class F, class Identity, detail::ArrayOrTuple X>
auto reduce(F&& function, const Identity& identity, const X& x, const detail::Integers& axes,
            detail::KeepDims keep = false) {
  return detail::combine_with("reduce", function, identity, x, [&](const detail::Combination& combination) {
    return detail::untyped::reduce(combination, keep, axes);
  });
}

/// At each position, all elements up to and including it, combined by `function(earlier, later)`.
template <class F, class Identity, detail::ArrayOrTuple X>
auto scan(F&& function, const Identity& identity, const X& x, Extent axis = -1) {
  return detail::combine_with("scan", function, identity, x, [&](const detail::Combination& combination) {
    return detail::untyped::scan(combination, axis);
  });
}

/// As `scan`, but of the elements before each position. The first result is `identity`.
template <class F, class Identity, detail::ArrayOrTuple X>
auto exclusive_scan(F&& function, const Identity& identity, const X& x, Extent axis = -1) {
  return detail::combine_with("exclusive_scan", function, identity, x,
                              [&](const detail::Combination& combination) {
                                return detail::untyped::exclusive_scan(combination, axis);
                              });
}

/// From shapes {n, d} and {d, m} to {n, m}: `pair(left(i, k), right(k, j))`, reduced over k by `combine`.
template <class Combine, class Identity, class Pair, ArrayLike Left, ArrayLike Right>
auto all_pairs(Combine&& combine, const Identity& identity, Pair&& pair, const Left& left,
               const Right& right) {
  const auto [rows, columns] = detail::untyped::pair_up(left, right);
  const auto pairs = detail::map_arrays("all_pairs", pair, detail::wrap<detail::ElementOf<Left>>(rows),
                                        detail::wrap<detail::ElementOf<Right>>(columns));
  return detail::combine_with("all_pairs", combine, identity, pairs,
                              [](const detail::Combination& combination) {
                                return detail::untyped::reduce(combination, false, detail::Integers(-1));
                              });
}

}  // namespace skel
