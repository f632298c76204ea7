#pragma once

#include <cstdint>

#include "compiler/api/elements.hpp"
#include "skel/detail/host_scalar.hpp"

namespace skel::api {

/// The bin of each element in a histogram, or a position outside [0, `bins`) if it has none. Throws `Error`
/// for bounds that are reversed or not finite.
///
/// Floats meet NumPy's edges: `linspace(low, high, bins + 1)` in `double`, rounded to their own type.
/// Integers between whole bounds meet the true edges. Either way a product estimates the nearest edge, and
/// one comparison with that edge settles the bin: there is no division and no table.
Elements bin_of(const Elements& x, std::int64_t bins, detail::Number low, detail::Number high);

}  // namespace skel::api
