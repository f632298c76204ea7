#pragma once

#include "skel/detail/host_scalar.hpp"

namespace skel::api {

/// Holds every host integer, and the difference of any two.
__extension__ using Whole = __int128;

template <class T>
T value_as(detail::Number number) {
  return with_type(number.type,
                   [&]<class S>(S) { return static_cast<T>(detail::from_bits<S>(number.bits)); });
}

/// The values of an integer type, or of `bool`.
struct WholeRange {
  explicit WholeRange(detail::ScalarType type) {
    const int bits = type == detail::ScalarType::Bool ? 1 : 8 * size_of(type);
    lowest = is_signed(type) ? -(Whole{1} << (bits - 1)) : 0;
    highest = lowest + (Whole{1} << bits) - 1;
  }

  Whole lowest;
  Whole highest;
};

}  // namespace skel::api
