#include "compiler/api/segment_blocks.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "compiler/api/indices.hpp"
#include "compiler/api/parts.hpp"
#include "compiler/api/transfer.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/graph/trace.hpp"
#include "compiler/jit/evaluate.hpp"
#include "compiler/jit/read.hpp"
#include "compiler/split/nodes.hpp"
#include "skel/irregular.hpp"

namespace skel::api {
namespace {

using detail::Argument;

/// The offsets at those positions, unless they are bad.
std::optional<std::vector<std::int64_t>> offsets_at(const Handle& offsets,
                                                    std::span<const std::int64_t> positions,
                                                    std::int64_t rows) {
  const Handle index =
      upload(ScalarType::I64, {positions.size()}, *offsets->device, std::as_bytes(positions));
  const Elements picked = Elements(take_unchecked(offsets, index, 0)).as(ScalarType::I64);
  std::vector<std::int64_t> values(positions.size());
  try {
    jit::copy_out(*picked.handle(), std::as_writable_bytes(std::span(values)));
  } catch (const IndexError&) {
    // That is for the read of the sums to report.
    return std::nullopt;
  }
  if (values.front() < 0 || values.back() > rows || !std::ranges::is_sorted(values)) return std::nullopt;
  return values;
}

}  // namespace

std::optional<Handle> sum_in_blocks(const Handle& x, const Handle& offsets) {
  runtime::Group* const group = x->device->group();
  if (!group || graph::Trace::active() || split::count_of(*x) <= split::small_array) return std::nullopt;
  const std::int64_t count = offsets->shape[0] - 1;
  if (std::cmp_less(count, group->size())) return std::nullopt;
  const split::Partition segments = split::Partition::fair(0, count, group->strengths());
  const auto edges = offsets_at(offsets, segments.bounds, x->shape[0]);
  if (!edges) return std::nullopt;

  const auto lend = [](const Handle& array, const split::Partition& blocks) {
    return jit::lend(std::array{array.get()}, [&](const split::Partition&) { return blocks; }).nodes;
  };
  split::Partition overlapping = segments;
  ++overlapping.bounds.back();
  overlapping.halo = 1;
  split::Graphs own_offsets = lend(offsets, overlapping);
  split::Graphs own_rows = lend(x, split::Partition::block(0, *edges));
  Shape none = x->shape;
  none[0] = 0;
  return join_parts("segment_sum", *group, x->type, 0, [&](std::size_t member, runtime::Device& device) {
    const split::Range wanted{0, segments.range_of(member).size() + 1};
    const Handle own = split::slice(own_offsets[member].front(), 0, wanted + (member > 0 ? 1 : 0));
    return detail::untyped::segment_sum(
        Argument(own_rows[member].empty() ? graph::stored(x->type, none, device, {})
                                          : std::move(own_rows[member].front())),
        Argument(split::counted_within(own, {(*edges)[member], x->shape[0] + 1})));
  });
}

}  // namespace skel::api
