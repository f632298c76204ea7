#pragma once

#include <cstdint>
#include <skel/skel.hpp>

namespace skel::bench {

/// An input that is a pure function of seed and position, so that the host can check results without a copy.
struct Input {
  /// The values are evenly spaced over [0.5, 1.5), and there are this many.
  static constexpr std::uint32_t level_count = 1 << 23;
  static constexpr double value_of(std::uint32_t level) { return 0.5 + level / double{level_count}; }

  /// On the current device.
  Array<float> make() const {
    const Array levels = scramble<Array<std::uint32_t>>(iota<std::uint32_t>(shape.size()) + seed);
    return 0.5f + cast<float>(reshape(levels, shape)) * (1.0f / level_count);
  }

  std::uint32_t level_at(std::int64_t position) const {
    return scramble(static_cast<std::uint32_t>(position) + seed);
  }
  double at(std::int64_t position) const { return value_of(level_at(position)); }
  double at(std::int64_t row, std::int64_t column) const { return at(row * shape[1] + column); }

  Shape shape;
  std::uint32_t seed = 0;

 private:
  /// 23 well-mixed bits, of a host integer or of each element of an array.
  template <class Bits>
  static Bits scramble(Bits bits) {
    bits = bits * 2654435761u;
    bits = (bits ^ (bits >> 15u)) * 2246822519u;
    return (bits ^ (bits >> 13u)) >> 9u;
  }
};

}  // namespace skel::bench
