#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "skel/border.hpp"
#include "skel/detail/call.hpp"
#include "skel/functions.hpp"

// Skeletons that apply a user's function at each position. The function is called once, with `Val`s. It
// returns a `Val`, a host scalar or a `std::tuple` of those, and the skeleton returns an array or a tuple of
// arrays.
namespace skel {

namespace detail {

/// What a stencil may read.
struct Neighbourhood {
  Handle x;
  Shape radii;
  border::Rule rule;
  /// For a constant border, which overrides `rule`.
  Handle fill;
};

namespace untyped {

Neighbourhood neighbourhood(const Argument& x, std::span<const Extent> radii, border::Rule rule);
Neighbourhood neighbourhood(const Argument& x, std::span<const Extent> radii, const Argument& fill);
Handle neighbour(const Neighbourhood& around, std::span<const Extent> offsets);
void check_arity(const Shape& shape, int arity);

}  // namespace untyped

template <class R>
auto arrays_from(const char* operation, const Tracing& tracing, const R& result) {
  return spread(result, [&]<class... Parts>(const Parts&... parts) {
    return regroup<IsTuple<R>>(
        wrap<SharedType<Parts>>(tracing.result(value_of<SharedType<Parts>>(operation, parts)))...);
  });
}

inline Array<float> arrays_from(const char* /*operation*/, const Tracing& /*tracing*/, Rejected /*result*/) {
  return {};
}

template <class F, class... T>
auto map_arrays(const char* operation, F& function, const Array<T>&... x) {
  const Handle inputs[] = {Argument(x).handle()...};
  const Tracing tracing(operation, inputs);
  return arrays_from(operation, tracing,
                     call<Role::Map>(function, traced<T>(operation, Argument(x).handle())...));
}

// Not an alias, which nvcc would replace before it expands the pack.
template <int axis>
struct Position {
  using type = Val<std::int64_t>;
};

template <class F, int... axes>
constexpr bool takes_positions(std::integer_sequence<int, axes...> /*axes*/) {
  return Takes<F, typename Position<axes>::type...>;
}

template <class F, int rank>
concept TakesRank = rank <= max_rank && takes_positions<F>(std::make_integer_sequence<int, rank>());

template <class F, int... axes>
auto generate_over(const Shape& shape, F& function, std::integer_sequence<int, axes...> /*axes*/) {
  untyped::check_arity(shape, sizeof...(axes));
  const Tracing tracing("generate", shape, current_device());
  return arrays_from(
      "generate", tracing,
      call<Role::Generate>(function, traced<std::int64_t>("generate", tracing.position(axes))...));
}

/// A shape's rank is known only at run time, so this tries each rank that the function takes.
template <int rank, class F>
auto generate_from_rank(const Shape& shape, F& function) {
  if constexpr (rank > max_rank) {
    return generate_over(shape, function, std::integer_sequence<int>());
  } else if constexpr (!TakesRank<F, rank>) {
    return generate_from_rank<rank + 1>(shape, function);
  } else {
    if constexpr (TakesRank<F, rank + 1>)
      if (shape.rank() > rank) return generate_from_rank<rank + 1>(shape, function);
    return generate_over(shape, function, std::make_integer_sequence<int, rank>());
  }
}

}  // namespace detail

/// `function(x...)` at each position. The arrays broadcast.
template <class F, ArrayLike First, ArrayLike... Rest>
auto map(F&& function, const First& first, const Rest&... rest) {
  return detail::map_arrays("map", function, Array(first), Array(rest)...);
}

template <ArrayLike X, class F>
  requires(!ArrayLike<F>)
auto map(const X& x, const F& /*function*/) {
  constexpr bool is_in_order = detail::never<F>;
  static_assert(is_in_order, "skel: the function comes first, as in map(f, x).");
  return Array(x);
}

template <class F, ArrayLike A, ArrayLike B>
auto zip(F&& function, const A& a, const B& b) {
  return detail::map_arrays("zip", function, Array(a), Array(b));
}

/// `function(i, j, ...)` at each position, with a `Val<int64_t>` for each axis.
template <class F>
auto generate(const Shape& shape, F&& function) {
  return detail::generate_from_rank<1>(shape, function);
}

template <class Signature>
class OpenClFunction;

/// The elements around one position of a stencil.
template <Element T>
class Window {
 public:
  using value_type = T;

  /// The element at these offsets, one for each axis. Throws `IndexError` beyond the radius.
  template <class... Offsets>
  Val<T> operator()(const Offsets&... offsets) const {
    constexpr bool are_known = (detail::ExtentLike<Offsets> && ...);
    static_assert(are_known,
                  "skel: a stencil's offsets are host integers; for others, use at(x, border, i...).");
    if constexpr (are_known) {
      detail::untyped::check_reach("stencil", origin_);
      const std::array<Extent, sizeof...(Offsets)> list{offsets...};
      return detail::traced<T>("stencil", detail::untyped::neighbour(around_, list));
    } else {
      return {};
    }
  }

  template <class Offset>
  auto operator[](const Offset& /*offset*/) const {
    static_assert(detail::never<Offset>, "skel: a window is read with parentheses, as in w(0, -1).");
    return Val<T>();
  }

 private:
  friend detail::Access;
  template <class>
  friend class OpenClFunction;

  Window(detail::Neighbourhood around, detail::Origin origin) : around_(std::move(around)), origin_(origin) {}

  detail::Neighbourhood around_;
  detail::Origin origin_;
};

/// `function(window)` at each position. `radius` is one integer, or one for each axis.
template <class F, ArrayLike X, detail::Border B>
auto stencil(F&& function, const X& x, const detail::Integers& radius, const B& beyond) {
  const detail::Tracing tracing("stencil", x.shape(), x.device());
  auto window = detail::Access::make<Window<detail::ElementOf<X>>>(
      detail::untyped::neighbourhood(x, radius, detail::untyped_border("stencil", x, beyond)),
      detail::untyped::current_origin("stencil"));
  return detail::arrays_from("stencil", tracing,
                             detail::call<detail::Role::Stencil>(function, std::move(window)));
}

/// Chooses between whole tuples, part by part.
template <class C, class... A, class... B>
  requires(detail::Varying<C> && sizeof...(A) == sizeof...(B))
auto select(const C& condition, const std::tuple<A...>& a, const std::tuple<B...>& b) {
  return [&]<std::size_t... k>(std::index_sequence<k...>) {
    return std::make_tuple(skel::select(condition, std::get<k>(a), std::get<k>(b))...);
  }(std::index_sequence_for<A...>());
}

}  // namespace skel
