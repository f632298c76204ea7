#pragma once

#include <cstdint>
#include <skel/shape.hpp>
#include <string_view>
#include <vector>

// A point of the sweep is one operation on one input, written OPERATION:TYPE:SHAPE:AXIS:VIEW, as in
// sum:f32:4096x3:0:dense. The axis `all` is for stencils.
namespace skel::bench {

enum class Operation { Map, Broadcast, Sum, Argmax, Cumsum, Softmax, Transpose, Stencil };
enum class ElementType { U8, I16, F32, F64 };
/// How the input lies in the stored array: as all of it, without its first column, as every other column, or
/// with its axes reversed.
enum class View { Dense, Misaligned, Strided, Transposed };

using Position = std::vector<std::int64_t>;

struct SweepPoint {
  /// Throws `Error` if the text names no point.
  explicit SweepPoint(std::string_view text);

  Shape stored_shape() const;
  /// A stencil has three taps along each of these. It leaves short axes alone.
  std::vector<int> stencil_axes() const;
  /// A transpose moves the axis to this place: last, or first if it is last.
  int destination() const { return axis == shape.rank() - 1 ? 0 : shape.rank() - 1; }

  /// The result at a position, by loops on the host, before it wraps in an integer type.
  double expected(Position position) const;

  Operation operation{};
  ElementType type{};
  Shape shape;
  /// -1 for all.
  int axis = 0;
  View view{};

 private:
  double input(const Position& position) const;
  double along_row(Position position) const;
};

/// The stored element at a flat position, from 0 to 7, for a host integer or for each element of an array.
template <class Bits>
Bits stored_element(Bits position) {
  position = position * 2654435761U;
  return ((position ^ (position >> 15U)) * 2246822519U) >> 29U;
}

}  // namespace skel::bench
