#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "skel/detail/argument.hpp"

namespace skel::detail {

/// Tells which call of a user's function, or which loop in it, made a `Val`.
enum class Origin : std::uint64_t {};

/// While it lives, this thread is calling a user's function. The function's values are ordinary nodes, whose
/// shapes broadcast to the skeleton's.
class Tracing {
 public:
  /// For a skeleton's function, which cannot use the values of any other.
  Tracing(const char* operation, const Shape& shape, Device device);
  /// For one over these arrays, which must broadcast.
  Tracing(const char* operation, std::span<const Handle> inputs);
  /// For a loop within the function that is being traced.
  explicit Tracing(const char* operation);
  ~Tracing();
  Tracing(const Tracing&) = delete;
  Tracing& operator=(const Tracing&) = delete;

  /// The position along an axis of the skeleton's shape.
  Handle position(int axis) const;
  /// A value, as an array of the skeleton's shape.
  Handle result(const Handle& value) const;
  /// An argument of a loop's body or of a combiner.
  Handle variable(ScalarType type, int number) const;

  struct Level;
  const Level& level() const { return *level_; }

 private:
  Level* level_;
};

// These throw `Error` outside a user's function.
namespace untyped {

Origin current_origin(const char* operation);
Device tracing_device(const char* operation);
/// Throws `Error` unless the function or loop is still open, and no other skeleton has begun within it.
void check_reach(const char* operation, Origin origin);
/// Throws unless such an array can be a value of the function: it needs rank 0, and the skeleton's device.
void check_capture(const char* operation, const Shape& shape, Device device);

}  // namespace untyped
}  // namespace skel::detail
