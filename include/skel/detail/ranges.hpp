#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "skel/detail/argument.hpp"
#include "skel/detail/list.hpp"

// The ranges that users pass, described without <ranges>, which is slow to compile.
namespace skel::detail {

template <class R>
using DataOf = std::remove_pointer_t<decltype(std::data(std::declval<R&>()))>;

template <class R>
concept ContiguousElements =
    Element<std::remove_const_t<DataOf<R>>> && requires(R& items) { std::size(items); };

/// Eigen's matrices and blocks have `data` and `size` too.
template <class R>
concept MayBeStrided = requires { R::InnerStrideAtCompileTime; } &&
                       (!R::IsVectorAtCompileTime || R::InnerStrideAtCompileTime != 1);

template <ContiguousElements R>
std::span<DataOf<R>> span_of(R& items) {
  static_assert(!MayBeStrided<R>,
                "skel: an Eigen matrix is not a flat range; use strided(m), from <skel/eigen.hpp>.");
  return {std::data(items), static_cast<std::size_t>(std::size(items))};
}

template <class R>
concept RangeOfArrays = ArrayLike<RangeValue<R>>;

template <class X>
concept ArrayOrRange = ArrayLike<X> || RangeOfArrays<X>;

/// The nodes of any mix of arrays, expressions and ranges of them.
template <class... X>
std::vector<Handle> handles_of(X&... sources) {
  std::vector<Handle> handles;
  [[maybe_unused]] const auto add = [&handles]<class Source>(Source& source) {
    if constexpr (ArrayLike<Source>)
      handles.push_back(Argument(source).handle());
    else
      for (const auto& x : source) handles.push_back(Argument(x).handle());
  };
  (add(sources), ...);
  return handles;
}

}  // namespace skel::detail
