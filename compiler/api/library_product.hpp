#pragma once

#include "compiler/graph/node.hpp"

namespace skel::api {

/// Evaluates two arrays of matrices, and starts their product in the device's BLAS. Both have rank 2 or more,
/// and their leading axes broadcast to those of `shape`.
///
/// Gives null where no library serves, or where skel's own kernels serve better.
Handle library_product(const Handle& a, const Handle& b, const Shape& shape);

}  // namespace skel::api
