#pragma once

#include "runtime/cuda/context.hpp"
#include "runtime/memory/pool.hpp"

namespace skel::runtime::cuda {

/// The one pool of host memory that all CUDA devices can reach directly. The first caller's context pins it.
Pool& pinned_pool(Context& context);

}  // namespace skel::runtime::cuda
