#include <array>

#include "compiler/api/checks.hpp"
#include "compiler/api/indices.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/evaluate.hpp"
#include "skel/irregular.hpp"
#include "skel/read.hpp"

namespace skel::detail::untyped {
namespace {

using api::Elements;

/// A result that wastes this much of its buffer, and all but this share of it, moves to a smaller one.
constexpr std::int64_t notable_waste = 1 << 16;
constexpr std::int64_t sparse_share = 8;

struct Packed {
  /// As long as the input, with the kept elements first.
  Handle values;
  Handle count;
};

/// No handle to the scan outlives this, so it is not stored, and all of the work is one kernel.
Packed pack(const Elements& values, const Elements& mask) {
  const Extent length = mask.shape()[0];
  const ScalarType type = api::position_type(length);
  const Elements kept_so_far = graph::scan(graph::Reducer::Sum, mask.as(type).handle(), 0);
  const Elements nowhere = kept_so_far.like(-1);
  // Only the last of these is a row of the count.
  const Elements up_to_zero = graph::iota(type, 1 - length, {length}, *mask.handle()->device);
  // Choosing among the values too keeps a bad index in a dropped one from spoiling the result.
  return {graph::place(select(mask, kept_so_far - 1, nowhere).handle(),
                       select(mask, values, values.like(0)).handle(), length),
          graph::place(up_to_zero.handle(), kept_so_far.handle(), 1)};
}

Handle first_of(const Handle& stored, std::int64_t count) {
  const std::int64_t length = stored->shape[0];
  const bool is_wasteful =
      count < length / sparse_share && (length - count) * size_of(stored->type) >= notable_waste;
  if (count > 0 && !is_wasteful && stored->status.size() == 0)
    return graph::stored(stored->type, {count}, *stored->device, stored->buffer);
  api::View prefix;
  prefix.add_axis(0, count);
  Handle result = prefix.of(stored);
  jit::evaluate(std::array{result.get()});
  return result;
}

/// Both have rank 1.
Handle compact(Handle values, Handle mask) {
  if (mask->shape[0] == 0) return values;
  const Packed packed = pack(std::move(values), std::move(mask));
  jit::evaluate(std::array{packed.values.get(), packed.count.get()});
  return first_of(packed.values, static_cast<std::int64_t>(item(Argument(packed.count))));
}

Handle true_positions(const char* operation, ScalarType type, const Handle& mask) {
  const Shape flat{mask->shape.size()};
  api::checked_bytes(operation, flat, type);
  return compact(graph::iota(type, 0, flat, *mask->device),
                 Elements(api::flattened(mask)).as(ScalarType::Bool).handle());
}

}  // namespace

Handle filter(const Argument& x, const Argument& mask) {
  api::check_same_device("filter", *x, *mask);
  if (mask->shape == x->shape) return compact(api::flattened(x.handle()), api::flattened(mask.handle()));
  if (mask->shape.rank() != 1 || x->shape.rank() == 0 || mask->shape[0] != x->shape[0])
    api::fail<ShapeError>(
        "filter",
        "a mask of shape {} does not fit shape {}; give it that shape, or one entry for each "
        "position on axis 0",
        skel::to_string(mask->shape), skel::to_string(x->shape));
  return api::take_unchecked(x.handle(),
                             true_positions("filter", api::position_type(x->shape[0]), mask.handle()), 0);
}

Handle nonzero(const Argument& mask) { return true_positions("nonzero", ScalarType::I64, mask.handle()); }

}  // namespace skel::detail::untyped
