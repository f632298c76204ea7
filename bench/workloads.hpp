#pragma once

#include <cstdint>
#include <skel/skel.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace skel::bench {

using Arrays = std::vector<Array<float>>;

/// Gives the extents of a run from those of the full-size workload.
struct Scale {
  /// Divides the number of elements.
  std::int64_t shrink = 1;
  /// Is added to every extent, to show the cost of sizes that no tile divides.
  std::int64_t offset = 0;

  Shape line(std::int64_t full_length) const;
  Shape square(std::int64_t full_side) const;
};

/// An input that is a pure function of seed and position, so that the host can check results without a copy.
struct Input {
  Shape shape;
  std::uint32_t seed = 0;

  /// Values in [0.5, 1.5), on the current device.
  Array<float> make() const;

  double at(std::int64_t position) const {
    return 0.5 + scramble(static_cast<std::uint32_t>(position) + seed) * 0x1p-23;
  }
  double at(std::int64_t row, std::int64_t column) const { return at(row * shape[1] + column); }

 private:
  /// 23 well-mixed bits, of a host integer or of each element of an array.
  template <class Bits>
  static Bits scramble(Bits bits) {
    bits = bits * 2654435761u;
    bits = (bits ^ (bits >> 15u)) * 2246822519u;
    return (bits ^ (bits >> 13u)) >> 9u;
  }
};

struct Workload {
  std::string_view name;
  std::vector<Shape> (*input_shapes)(Scale scale);
  /// The program that is timed.
  Arrays (*record)(const Arrays& inputs);
  /// An element of an output, by its row-major position, from a plain loop in `double`.
  double (*expected)(std::span<const Input> inputs, std::size_t output, std::int64_t position);
  /// The error allowed, relative to the expected value or to 1, whichever is larger.
  double tolerance = 1e-6;
};

std::span<const Workload> workloads();

}  // namespace skel::bench
