#pragma once

#include "compiler/api/elements.hpp"
#include "skel/border.hpp"

// Arithmetic on indices that come from data. They may have any integer type, and any value of it.
namespace skel::api {

/// `int32_t` if it holds `largest` for every input, since narrow indices are faster. Otherwise `int64_t`.
ScalarType position_type(Extent largest);

/// Whether it is known that no element is outside [0, `extent`), as for the positions that `argmin` gives.
bool is_surely_inside(const graph::Node& index, Extent extent);

/// Where `index` is not in [0, `extent`).
Elements is_outside(const Elements& index, Extent extent);

/// The position that stands for `index` on an axis that is not empty.
Elements bordered(const Elements& index, Extent extent, border::Rule rule);

/// As `graph::gather`, but an empty source gives zeros.
Handle gather_or_zeros(const Handle& source, const Shape& shape, std::span<const int> axes,
                       std::span<const Handle> indices);

/// Gathers along one axis, which the axes of `index` replace. Nothing is checked.
Handle take_unchecked(const Handle& source, const Handle& index, int axis);

}  // namespace skel::api
