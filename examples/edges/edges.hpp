#pragma once

#include <skel/skel.hpp>

namespace skel::examples {

/// The neighbour `steps` along `axis` of each pixel, or the border pixel where there is none.
inline Array<float> neighbour(const Array<float>& image, int axis, int steps) {
  return shift(image, {axis == 0 ? -steps : 0, axis == 1 ? -steps : 0}, border::clamp);
}

inline Array<float> luma(const Array<float>& rgb) {
  return 0.299f * rgb(all, all, 0) + 0.587f * rgb(all, all, 1) + 0.114f * rgb(all, all, 2);
}

inline Array<float> blur(const Array<float>& image, int axis) {
  const auto tap = [&](int steps) { return neighbour(image, axis, steps); };
  return (tap(-2) + 4.0f * tap(-1) + 6.0f * image + 4.0f * tap(1) + tap(2)) / 16.0f;
}

/// The slope along `axis`, smoothed across it.
inline Array<float> sobel(const Array<float>& image, int axis) {
  const Array<float> slope = neighbour(image, axis, 1) - neighbour(image, axis, -1);
  return neighbour(slope, 1 - axis, -1) + 2.0f * slope + neighbour(slope, 1 - axis, 1);
}

/// The strength of the edges in a height x width x 3 picture, from 0 to 255. A flat picture gives zeros.
inline Array<float> edges(const Array<float>& rgb) {
  const Array<float> smooth = blur(blur(luma(rgb), 1), 0);
  const Array<float> across = sobel(smooth, 1);
  const Array<float> down = sobel(smooth, 0);
  const Array<float> strength = sqrt(across * across + down * down);
  const Array<float> strongest = max(strength);
  return strength * select(strongest > 0.0f, 255.0f / strongest, 0.0f);
}

}  // namespace skel::examples
