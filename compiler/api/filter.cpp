#include <array>
#include <optional>

#include "compiler/api/checks.hpp"
#include "compiler/api/indices.hpp"
#include "compiler/api/parts.hpp"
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
  if (count > 0 && !is_wasteful && stored->status.size() == 0 && !stored->is_on_host)
    return graph::stored(stored->type, {count}, *stored->device, stored->buffer);
  api::View prefix;
  prefix.add_axis(0, count);
  Handle result = prefix.of(stored);
  jit::evaluate(std::array{result.get()});
  return result;
}

/// Keeps the rows of an array on one device. It starts when it is made, so that devices can work side by
/// side.
class Compaction {
 public:
  Compaction(Handle rows, Handle mask) {
    if (rows->shape.rank() > 1) {
      const Shape& length = mask->shape;
      wide_rows_ = std::exchange(rows, graph::iota(api::position_type(length[0]), 0, length, *mask->device));
    }
    packed_ = pack(std::move(rows), std::move(mask));
    jit::evaluate(std::array{packed_.values.get(), packed_.count.get()});
  }

  Handle result() const {
    Handle kept = first_of(packed_.values, static_cast<std::int64_t>(item(Argument(packed_.count))));
    if (!wide_rows_) return kept;
    return api::take_unchecked(wide_rows_, kept, 0);
  }

 private:
  Packed packed_;
  /// If rows are more than one element, their positions are packed in their place.
  Handle wide_rows_;
};

/// Each member keeps what it has, so nothing moves.
Handle compact_on_group(runtime::Group& group, const Handle& rows, const Handle& mask) {
  split::Loan loan = jit::lend(std::array{mask.get(), rows.get()}, [&](const split::Partition& natural) {
    return natural.splits(0) ? split::Partition::block(0, natural.bounds)
                             : split::Partition::fair(0, rows->shape[0], group.strengths());
  });
  std::vector<std::optional<Compaction>> compactions(group.size());
  group.run([&](std::size_t member, runtime::Device&) {
    if (std::vector<Handle>& own = loan.nodes[member]; !own.empty())
      compactions[member].emplace(std::move(own[1]), std::move(own[0]));
  });
  Shape none = rows->shape;
  none[0] = 0;
  return api::join_parts("filter", group, rows->type, 0, [&](std::size_t member, runtime::Device& device) {
    const std::optional<Compaction> own = std::exchange(compactions[member], std::nullopt);
    return own ? own->result() : graph::stored(rows->type, none, device, {});
  });
}

/// The mask has an entry for each row.
Handle compact(Handle rows, Handle mask) {
  if (mask->shape[0] == 0) return rows;
  runtime::Group* const group = rows->device->group();
  if (!group) return Compaction(std::move(rows), std::move(mask)).result();
  if (rows->shape.size() != 0) return compact_on_group(*group, rows, mask);
  Shape shape = rows->shape;
  shape[0] = compact_on_group(*group, mask, mask)->shape[0];
  return graph::stored(rows->type, shape, *group, {});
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
  return compact(x.handle(), mask.handle());
}

Handle nonzero(const Argument& mask) {
  const Shape flat{mask->shape.size()};
  api::checked_bytes("nonzero", flat, ScalarType::I64);
  return compact(graph::iota(ScalarType::I64, 0, flat, *mask->device),
                 Elements(api::flattened(mask.handle())).as(ScalarType::Bool).handle());
}

}  // namespace skel::detail::untyped
