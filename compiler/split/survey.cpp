#include "compiler/split/survey.hpp"

#include "compiler/graph/record.hpp"
#include "compiler/split/members.hpp"
#include "compiler/split/nodes.hpp"
#include "compiler/split/steps.hpp"

namespace skel::split {
namespace {

constexpr std::int64_t stretches_in_block = 64;

std::int64_t stretch_length(std::int64_t rows) { return ceil_divide(rows, stretches_in_block); }

/// The least value of each stretch, and then the greatest.
Handle extremes_of(const Handle& block) {
  Shape padded = block->shape;
  padded[0] = stretches_in_block * stretch_length(padded[0]);
  std::vector<graph::AxisMap> axes(padded.rank());
  for (int axis = 0; axis < padded.rank(); ++axis) axes[axis].axis = axis;
  const Handle table = graph::reshape(graph::view(block, padded, axes, graph::Border::Clamp),
                                      {stretches_in_block, padded.size() / stretches_in_block});
  const auto extreme = [&](graph::Reducer reducer) {
    return graph::reduce(reducer, cast(table, ScalarType::I64), 1 << 1);
  };
  return graph::concat(std::array{extreme(graph::Reducer::Min), extreme(graph::Reducer::Max)}, 0);
}

}  // namespace

Range Survey::values_at(Range positions, Range limits) const {
  Range hull{limits.end, limits.begin};
  for (const Stretch& stretch : stretches) {
    const Range values = stretch.values & limits;
    if ((stretch.positions & positions).is_empty() || values.is_empty()) continue;
    hull = {std::min(hull.begin, values.begin), std::max(hull.end, values.end)};
  }
  return hull.is_empty() ? Range{0, 1} + limits.begin : hull;
}

SharedSurvey survey(Members& members, const Step& indices) {
  const Parts& parts = *indices.parts;
  if (!parts.partition.splits(0) || parts.partition.halo != 0 || parts.is_fallible) return nullptr;
  std::unique_lock lock(graph::graph_mutex());
  if (parts.survey || members.is_rehearsal()) return parts.survey;
  lock.unlock();

  const std::vector<std::int64_t> extremes =
      members.poll(parts.nodes, 2 * stretches_in_block,
                   [](std::size_t, const Handle& block) { return extremes_of(block); });
  Survey found;
  for (std::size_t member = 0; member < members.size(); ++member) {
    const Range block = parts.partition.range_of(member);
    const std::int64_t length = stretch_length(block.size());
    for (std::int64_t k = 0; k * length < block.size(); ++k) {
      const std::size_t least = 2 * stretches_in_block * member + k;
      const std::int64_t greatest = extremes[least + stretches_in_block];
      found.stretches.push_back({(Range{0, length} + block.begin + k * length) & block,
                                 {extremes[least], std::min(greatest, INT64_MAX - 1) + 1}});
    }
  }
  lock.lock();
  return parts.survey = std::make_shared<const Survey>(std::move(found));
}

}  // namespace skel::split
