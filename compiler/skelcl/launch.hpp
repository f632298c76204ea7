#pragma once

#include <cstdint>

#include "compiler/skelcl/wrapper.hpp"

namespace skelcl::detail {

/// What `get_global_id` tells a function.
enum class Numbering : std::uint8_t {
  /// One dimension, in row-major order.
  Flat,
  RowThenColumn,
  ColumnThenRow,
};

/// The points of a site.
struct Points {
  int rank;
  Extents extents;
  Numbering numbering;
  std::size_t group_size;

  skel::Shape shape() const {
    return rank == 1 ? skel::Shape{extents.rows} : skel::Shape{extents.rows, extents.columns};
  }
};

/// Applies the wrapper at each point of one device, and gives the results as a container's array, or null for
/// `void`.
///
/// It is recorded if it can be. A function with side effects, barriers or work-item calls is instead launched
/// now, as a kernel of its own, since fusion may repeat, drop and reorder what it records.
Handle record_or_launch(Wrapper wrapper, const Points& points);

}  // namespace skelcl::detail
