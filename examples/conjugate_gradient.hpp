#pragma once

#include <skel/skel.hpp>

namespace skel::examples {

/// Solves `multiply(x) = b` for a symmetric, positive definite operator. The step sizes stay on the device.
struct ConjugateGradient {
  explicit ConjugateGradient(const Array<double>& b)
      : x(zeros_like(b)), residual(b), direction(b), error(dot(b, b)) {}

  void step(const auto& multiply) {
    const Array product = multiply(direction);
    const Array length = error / dot(direction, product);
    x += length * direction;
    residual -= length * product;
    const Array next_error = dot(residual, residual);
    direction = residual + next_error / error * direction;
    error = next_error;
  }

  Array<double> x, residual, direction;
  /// The residual's squared length.
  Array<double> error;
};

inline Array<double> laplacian(const Array<double>& u) {
  const auto five_points = [](auto w) { return 4 * w(0, 0) - w(-1, 0) - w(1, 0) - w(0, -1) - w(0, 1); };
  return stencil(five_points, u, 1, border::constant(0));
}

}  // namespace skel::examples
