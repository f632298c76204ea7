#include "skel/detail/statement.hpp"

#include <algorithm>
#include <limits>

#include "compiler/api/checks.hpp"
#include "compiler/graph/record.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/detail/argument.hpp"

namespace skel::detail {
namespace {

using graph::Node;

[[noreturn]] void throw_moved_from(const char* operation) {
  api::fail<Error>(operation, "this expression was moved from, and holds nothing");
}

/// The extent that broadcasting sees on the axis that is `back` from the end.
Extent extent_from_end(const Shape& shape, int back) {
  return back <= shape.rank() ? shape[-back] : Extent(1);
}

/// Which of two operands is repeated along some axis, or lacks one.
struct Stretched {
  bool left;
  bool right;
};

/// Whether a traced plan finds out only as it runs which of the two repeats, if either does.
bool is_left_open(Extent a, Extent b) { return graph::may_stretch(a, b) || graph::may_stretch(b, a); }

Stretched compare_shapes(const char* operation, const Shape& left, const Shape& right) {
  const auto refuse = [&] {
    api::fail<ShapeError>(
        operation,
        "shapes {} and {} do not broadcast; counted from the last axis, extents must be equal or 1",
        to_string(left), to_string(right));
  };
  Stretched stretched{left.rank() < right.rank(), right.rank() < left.rank()};
  for (int back = std::min(left.rank(), right.rank()); back > 0; --back) {
    const Extent a = left[-back];
    const Extent b = right[-back];
    // A trace must not come to depend on whether an extent is 1, where it need not.
    if (api::identical(a, 1) && api::identical(b, 1)) continue;
    if (is_left_open(a, b)) {
      if (graph::is_equal(a, b) + graph::is_equal(a, 1) + graph::is_equal(b, 1) == 0) refuse();
      stretched = {true, true};
      continue;
    }
    if (!api::identical(a, 1) && !api::identical(b, 1) && a == b) continue;
    if (!api::identical(b, 1) && a == 1)
      stretched.left = true;
    else if (b == 1)
      stretched.right = true;
    else
      refuse();
  }
  return stretched;
}

/// The extent to which two broadcast.
Extent joint_extent(Extent a, Extent b) {
  if (!is_left_open(a, b))
    return api::identical(a, 1) || (!api::identical(b, 1) && a.hint() != b.hint() && a.hint() == 1) ? b : a;
  if (!a.is_symbolic() || !b.is_symbolic()) return a.is_symbolic() ? b : a;
  // The greater, unless one is 0. A product of the two would make the formulas grow with each use.
  const Extent bound = api::lesser(api::lesser(a, b), 1) * std::numeric_limits<std::int64_t>::max();
  return api::lesser(api::greater(a, b), bound);
}

/// A node whose only use is to have the shape to which both operands stretch.
Handle broadcast_model(const char* operation, const Node& left, const Node& right) {
  Shape shape;
  for (int back = std::max(left.shape.rank(), right.shape.rank()); back > 0; --back)
    shape.push_back(joint_extent(extent_from_end(left.shape, back), extent_from_end(right.shape, back)));
  api::checked_bytes(operation, shape, right.type);
  return graph::constant(right.type, 0, shape, *left.device);
}

bool are_plainly_equal(const Shape& left, const Shape& right) {
  return std::ranges::equal(left, right, [](Extent a, Extent b) {
    return !a.is_symbolic() && !b.is_symbolic() && a.hint() == b.hint();
  });
}

/// Widens `frame` to cover `next`. Returns whether `next` is now its model.
bool join(const char* operation, Frame& frame, const Node& next) {
  if (frame.model != nullptr) {
    if (frame.model->device == next.device && are_plainly_equal(frame.model->shape, next.shape)) return false;
    api::check_same_device(operation, *frame.model, next);
    const Stretched stretched = compare_shapes(operation, frame.model->shape, next.shape);
    if (!stretched.left) return false;
    frame.owned = stretched.right ? broadcast_model(operation, *frame.model, next) : Handle();
  }
  frame.model = frame.owned ? frame.owned.get() : &next;
  return !frame.owned;
}

}  // namespace

void LeafWriter::add_array(const Handle& array, ScalarType type) {
  add_array(array ? graph::share(*array) : Handle(), type);
}

void LeafWriter::add_array(Handle&& array, ScalarType type) {
  Handle& slot = *arrays++;
  slot = array ? std::move(array) : untyped::empty(type);
  join(operation, frame, *slot);
}

void LeafWriter::add_expression(Frame& part, std::span<Handle> part_arrays,
                                std::span<const Bits> part_scalars) {
  if (part.model == nullptr) throw_moved_from(operation);
  if (join(operation, frame, *part.model)) frame.owned = std::move(part.owned);
  part.model = nullptr;
  for (Handle& array : part_arrays) *arrays++ = std::move(array);
  for (const Bits scalar : part_scalars) add_scalar(scalar);
}

const graph::Tape& untyped::intern(std::span<const TapeEntry> entries) { return graph::intern(entries); }

Handle untyped::record(const graph::Tape& tape, const Frame& frame, std::span<Handle> arrays,
                       std::span<const Bits> scalars) {
  if (frame.model == nullptr) throw_moved_from("Array");
  if (tape.operation_count == 0) return std::move(arrays.front());
  const ScalarType type = tape.entries.back().type;
  if (size_of(type) > size_of(frame.model->type)) api::checked_bytes("Array", frame.model->shape, type);
  return graph::map(tape, frame.model->shape, arrays, scalars);
}

const Shape& untyped::shape_of(const Node* node) {
  static const Shape empty{0};
  return node != nullptr ? node->shape : empty;
}

Device untyped::device_of(const Node* node) {
  return node != nullptr ? api::public_device(*node->device) : current_device();
}

}  // namespace skel::detail
