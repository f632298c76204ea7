#pragma once

#include <memory>
#include <optional>

#include "compiler/graph/node.hpp"
#include "runtime/interop/region.hpp"

// The graph has no strides: its stored nodes are compact. These turn strides into views.
namespace skel::api {

/// The elements of a region that has passed `check`, as views of one stored node that wraps its memory.
Handle array_on(const runtime::Region& region, std::shared_ptr<void> owner);

/// If the region has no gaps, the view of `x` whose row-major order is the order of that memory.
std::optional<Handle> in_memory_order(const Handle& x, const runtime::Region& region);

}  // namespace skel::api
