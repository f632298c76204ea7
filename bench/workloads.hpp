#pragma once

#include <cstdint>
#include <skel/skel.hpp>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "bench/answers.hpp"

namespace skel::bench {

using Arrays = std::vector<Array<float>>;
using IntegerArrays = std::vector<Array<std::int64_t>>;

/// Gives the extents of a run from those of the full-size workload.
struct Scale {
  /// Divides the number of elements.
  std::int64_t shrink = 1;
  /// Is added to every extent, to show the cost of sizes that no tile divides.
  std::int64_t offset = 0;
  /// Multiplies the number of elements.
  std::int64_t growth = 1;

  Shape line(std::int64_t full_length) const;
  Shape square(std::int64_t full_side) const;
  /// The rows keep their length.
  Shape rows(std::int64_t full_count, std::int64_t row_length) const;
  Scale unshrunk() const { return {.offset = offset}; }
};

struct Workload {
  std::string_view name;
  std::vector<Shape> (*input_shapes)(Scale scale);
  /// The program that is timed.
  std::variant<Arrays (*)(const Arrays&), IntegerArrays (*)(const Arrays&)> record;
  Answer (*answer)(Inputs inputs);
};

std::span<const Workload> workloads();

}  // namespace skel::bench
