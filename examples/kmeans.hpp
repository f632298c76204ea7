#pragma once

#include <skel/skel.hpp>

namespace skel::examples {

/// One step of Lloyd's algorithm. Returns the inertia before it.
inline float move_centres(const Array<float>& points, Array<float>& centres) {
  const Array labels = argmin(sum(pow(points(all, newaxis) - centres, 2), 2), 1);
  const Array offsets = points - take(centres, labels);
  const Array members = cast<float>(maximum(bincount(labels, centres.shape()[0]), 1));
  centres += scatter_add(zeros_like(centres), labels, offsets) / members(all, newaxis);
  return item(sum(offsets * offsets));
}

}  // namespace skel::examples
