#pragma once

#include "runtime/interop/region.hpp"

namespace skel::runtime {

/// Queues one launch that copies between regions of one shape and type, which are not empty and do not
/// overlap. It runs on the device of `to`, which can read `from`, and needs no compiler.
void copy_elements(const Region& to, const Region& from);

/// A region like `model` that fills the buffer in row-major order.
Region compact_region(const Region& model, const Buffer& buffer);

}  // namespace skel::runtime
