#pragma once

#include <skel/skel.hpp>

namespace skel::examples {

/// A clamped border lets no heat out.
inline Array<float> diffuse(const Array<float>& plate) {
  const auto average = [](auto w) { return 0.2f * (w(0, 0) + w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1)); };
  return stencil(average, plate, 1, border::clamp);
}

}  // namespace skel::examples
