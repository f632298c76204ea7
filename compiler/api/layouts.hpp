#pragma once

#include <array>
#include <cstdint>

#include "compiler/graph/node.hpp"
#include "runtime/interop/region.hpp"

// Turns views into strides, so that other libraries can read them in place.
namespace skel::api {

/// Where an array's elements lie among those of `source`.
struct Layout {
  /// That of an array, which is not empty, in itself.
  explicit Layout(const Handle& dense) : source(dense) { set_dense_strides(dense->shape); }

  void set_dense_strides(const Shape& shape);

  Handle source;
  std::int64_t offset = 0;
  /// 0 on an axis of extent 1.
  std::array<std::int64_t, max_rank> strides{};
};

/// Looks through pending views and reshapes. Needs the graph's lock.
Layout layout_beneath_views(const Handle& x);

struct Located {
  runtime::Region region;
  runtime::Buffer buffer;
};

/// Where the elements of a node on one device lie. It is evaluated unless it is a view of stored values.
Located locate(const Handle& x);

}  // namespace skel::api
