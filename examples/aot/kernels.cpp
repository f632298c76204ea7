// One source for two builds: skelc compiles it ahead of time, and any C++ compiler builds it for the JIT.

#include "examples/aot/kernels.hpp"

#include "examples/edges/edges.hpp"

using namespace skel;

struct Point {
  float x;
  float y;
};

Point square_plus(Point z, Point c) { return {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y}; }

/// Ordinary C++, which fuses as a lambda does, on every device.
SKEL_FUNCTION int escape_time(float real, float imaginary, int limit) {
  Point z{0, 0};
  int steps = 0;
  for (; steps < limit && z.x * z.x + z.y * z.y <= 4; ++steps) z = square_plus(z, {real, imaginary});
  return steps;
}

SKEL_EXPORT Array<float> edges(Input<float, 3> rgb) { return examples::edges(rgb); }

SKEL_EXPORT Array<float> softmax(Input<float, 2> x) {
  const Array e = exp(x - max(x, 1, keepdims));
  return e / sum(e, 1, keepdims);
}

SKEL_EXPORT Array<int> mandelbrot(Input<float, 1> real, Input<float, 1> imaginary, Input<int, 0> limit) {
  return map(escape_time, real(newaxis, all), imaginary(all, newaxis), limit);
}
