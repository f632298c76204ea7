#pragma once

#include <cstddef>

namespace skel::runtime {

/// How many steps cover `count`.
constexpr std::size_t divide_up(std::size_t count, std::size_t step) {
  return count / step + (count % step != 0 ? 1 : 0);
}

constexpr std::size_t round_up(std::size_t count, std::size_t step) { return divide_up(count, step) * step; }

}  // namespace skel::runtime
