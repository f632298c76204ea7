#pragma once

#include <string_view>
#include <vector>

#include "compiler/api/elements.hpp"

// Float sums that do not depend on the order of their terms, in the terms of graph/bins.hpp.
namespace skel::api::reproducible {

/// Whether this thread's sums of that type are to be such.
bool applies_to(ScalarType type);

/// Throws `ShapeError` if one sum may have more terms than a state can take.
void check_count(std::string_view operation, Extent terms);

/// The sum over `axes`, which stay, with extent 1. It takes one pass.
Handle sum(const Handle& x, graph::AxisSet axes);

// Where the terms are met in some other way, a first pass finds the greatest of their tops, and a second adds
// up their digits as integers.

/// As `int32_t`.
Elements top_of(const Elements& x);
/// An `int64_t` for each limb of a state with that top, which is at least x's own.
std::vector<Handle> digits_of(const Elements& x, const Elements& top);

/// The nearest number to what a state holds. Its words are all `int64_t`.
Elements rounded(ScalarType type, std::span<const Handle> state);

}  // namespace skel::api::reproducible
