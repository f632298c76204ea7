#include "compiler/split/lower.hpp"

#include <functional>
#include <limits>
#include <map>
#include <tuple>

#include "compiler/graph/bins.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/split/nodes.hpp"

namespace skel::split {
namespace {

using graph::Kind;
using graph::Node;
using graph::Reducer;
using Spread = Partition::Kind;

/// In fair shares of the source.
constexpr double widest_footprint = 1.5;

/// The members whose blocks are not empty.
std::vector<std::size_t> busy_members(const Partition& blocks) {
  std::vector<std::size_t> busy;
  for (std::size_t member = 0; member + 1 < blocks.bounds.size(); ++member)
    if (!blocks.range_of(member).is_empty()) busy.push_back(member);
  return busy;
}

/// Gives each of `members` that many positions.
Partition one_each(const Partition& blocks, std::span<const std::size_t> members, std::int64_t positions) {
  std::vector<std::int64_t> bounds(blocks.bounds.size());
  for (std::size_t k = 0; k < bounds.size(); ++k)
    bounds[k] = positions * (std::ranges::lower_bound(members, k) - members.begin());
  return Partition::block(blocks.axis, std::move(bounds));
}

bool only_adds_axes(const Node& view) {
  const Shape& shape = view.operands[0]->shape;
  for (int axis = 0; const graph::AxisMap& map : view.axes)
    if (map.axis == graph::no_axis || map.offset != 0 || map.step != 1 ||
        view.shape[map.axis] != shape[axis++])
      return false;
  return shape.rank() > 0;
}

class Lowering {
 public:
  Lowering(Steps& steps, const Surveyor& surveyor) : steps_(steps), surveyor_(surveyor) {}

  Handle lower(const Handle& node) {
    steps_.add(node);
    switch (node->kind) {
      case Kind::Reduce: return reduction(node);
      case Kind::Scan: return scan(node);
      case Kind::Sort: return sort(node);
      case Kind::Scatter: return scatter(node);
      case Kind::Gather: return gather(node);
      default: return node;
    }
  }

 private:
  std::size_t members() const { return steps_.members(); }

  Handle placed(const Handle& node, Partition partition) {
    Step& step = steps_.add(node);
    step.partition = std::move(partition);
    step.bulk = step.partition.kind == Spread::Copy ? 0 : count_of(*node) * size_of(node->type);
    return node;
  }

  Handle cut(const Handle& node, Partition partition) {
    steps_[placed(node, std::move(partition))].is_cut = true;
    return node;
  }

  Handle in_role(Role role, const Handle& node, Partition partition, const Partition& source) {
    Step& step = steps_[placed(node, std::move(partition))];
    step.role = role;
    step.source = source;
    step.is_cut = role != Role::Carried;
    return node;
  }

  /// The result of joining partial results.
  Handle joined(const Handle& node) {
    return placed(node, count_of(*node) <= small_array ? Partition::copy() : Partition());
  }

  /// One place for each element of that shape, as close as may be to `partition`.
  Partition once(const Partition& partition, const Shape& shape) const {
    const bool is_free = partition.kind == Spread::Open || partition.kind == Spread::Copy;
    Partition chosen = is_free ? Partition::usual(shape, steps_.strengths()) : partition;
    if (chosen.kind == Spread::Copy) return Partition::single(0);
    if (chosen.kind != Spread::Block) return chosen;
    const std::vector<std::size_t> busy = busy_members(chosen);
    return busy.size() == 1 ? Partition::single(busy.front()) : chosen;
  }

  Partition source_of(const Handle& node) const {
    return once(steps_[node].partition, node->operands[0]->shape);
  }

  static bool crosses(const Node& node, const Partition& source) {
    return source.kind == Spread::Block && graph::contains(node.reduced, source.axis);
  }

  /// Fair blocks on the longest axis that the node does not combine, if it has that many positions.
  std::optional<Partition> beside(const Node& node, std::int64_t fewest) const {
    std::optional<Partition> found;
    for (int axis = 0; axis < node.shape.rank(); ++axis) {
      if (graph::contains(node.reduced, axis) || node.shape[axis] < fewest) continue;
      found = Partition::fair(axis, node.shape[axis], steps_.strengths());
      fewest = node.shape[axis] + 1;
    }
    return found;
  }

  /// Whether that many partial results for each member outweigh the input, or crowd a device that streams.
  bool are_partials_dear(const Node& node, double count) const {
    const double bytes = count * size_of(node.type) * static_cast<double>(members());
    return bytes >
           (steps_.is_streamed() ? static_cast<double>(steps_.chunk_bytes()) : steps_[node.position].bulk);
  }

  Handle partial(const Node& model, const Partition& source, std::span<const std::size_t> owners,
                 const std::function<void(Node&)>& adjust) {
    const Handle node = copy_of(model, model.shape, *model.device, model.operands);
    node->shape[source.axis] = owners.size();
    adjust(*node);
    return in_role(Role::Partial, node, one_each(source, owners, 1), source);
  }

  /// A partial result for each element of the tuple. Its nodes share them, as they do their operands.
  const std::vector<Handle>& partial_tuple(const Node& node, const Partition& source,
                                           std::span<const std::size_t> owners) {
    std::vector<const Node*> operands(node.operands.size());
    std::ranges::transform(node.operands, operands.begin(), &Handle::get);
    std::vector<Handle>& partials = tuples_[{std::move(operands), node.kind, node.reduced}];
    const ScalarType first = node.operands[0]->type;
    const bool makes_words = node.reducer == Reducer::Binned && is_float(first);
    const std::size_t count = makes_words ? graph::bins::Format(first).words() : tuple_size(node);
    while (partials.size() < count)
      partials.push_back(partial(node, source, owners, [&](Node& fresh) {
        fresh.component = static_cast<std::uint8_t>(partials.size());
        if (!makes_words) fresh.type = node.operands[partials.size()]->type;
      }));
    return partials;
  }

  Handle reduction(const Handle& node) {
    if (!steps_[node].is_anchored()) return node;
    const Partition source = source_of(node);
    if (!crosses(*node, source)) return placed(node, source);
    if (node->is_sequential) return placed(node, beside(*node, 2).value_or(Partition::single(0)));
    if (const auto other = beside(*node, static_cast<std::int64_t>(members()));
        other && are_partials_dear(*node, count_of(*node)))
      return placed(node, *other);

    const std::vector<std::size_t> owners = busy_members(source);
    if (node->reducer == Reducer::ArgMin || node->reducer == Reducer::ArgMax)
      return joined(first_extreme(*node, source, owners));
    if (node->reducer != Reducer::Custom && node->reducer != Reducer::Binned)
      return joined(fold(node->reducer, partial(*node, source, owners, [](Node&) {}), source.axis));
    std::vector<Handle> operands = partial_tuple(*node, source, owners);
    operands.insert(operands.end(), node->operands.begin() + static_cast<std::ptrdiff_t>(tuple_size(*node)),
                    node->operands.end());
    const Handle total = copy_of(*node, node->shape, *node->device, operands);
    total->reduced = static_cast<graph::AxisSet>(1 << source.axis);
    total->is_serial = true;
    return joined(total);
  }

  Handle first_extreme(const Node& node, const Partition& source, std::span<const std::size_t> owners) {
    const Reducer extreme = node.reducer == Reducer::ArgMin ? Reducer::Min : Reducer::Max;
    const Handle positions = partial(node, source, owners, [](Node&) {});
    const Handle values = partial(node, source, owners, [&](Node& fresh) {
      fresh.reducer = extreme;
      fresh.type = node.operands[0]->type;
    });
    const Handle best = fold(extreme, values, source.axis);
    const ScalarType bits =
        is_float(best->type) ? scalar_type(TypeClass::Signed, size_of(best->type)) : best->type;
    Handle is_best = apply(Op::Equal, {cast(values, bits, Op::BitCast), cast(best, bits, Op::BitCast)});
    if (is_float(best->type)) is_best = apply(Op::Or, {is_best, apply(Op::IsNan, {values})});
    const Handle never = like(positions, std::numeric_limits<std::int64_t>::max());
    return fold(Reducer::Min, apply(Op::Select, {is_best, positions, never}), source.axis);
  }

  Handle scan(const Handle& node) {
    const Partition source = source_of(node);
    if (!crosses(*node, source)) return placed(node, source);
    const bool is_better_beside =
        steps_.is_streamed()
            ? are_partials_dear(*node, count_of(*node) / static_cast<double>(source.bounds.back()))
            : steps_[node].bulk == 0;
    if (const auto other = beside(*node, static_cast<std::int64_t>(members())); other && is_better_beside)
      return placed(node, *other);
    std::vector<std::size_t> owners = busy_members(source);
    owners.pop_back();
    std::vector<Handle> operands = node->operands;
    if (node->reducer == Reducer::Custom) {
      // A reduction could take the elements in another order.
      for (const Handle& total : partial_tuple(*node, source, owners)) operands.push_back(total);
    } else {
      operands.push_back(partial(*node, source, owners, [](Node& fresh) { fresh.kind = Kind::Reduce; }));
    }
    return in_role(Role::Carried, copy_of(*node, node->shape, *node->device, operands), source, source);
  }

  Handle sort(const Handle& node) {
    const Partition source = source_of(node);
    if (!crosses(*node, source)) return placed(node, source);
    if (const std::optional<Partition> other = beside(*node, 2)) return placed(node, *other);
    if (steps_.is_streamed()) return placed(node, Partition::single(0));
    return in_role(Role::Sorted, node, source, source);
  }

  Handle scatter(const Handle& node) {
    // A filter's, which has no base to combine parts with.
    if (node->operands.size() == 2) return placed(node, Partition::single(0));
    const Handle& index = node->operands[0];
    const Handle& values = node->operands[1];
    const Partition target = once(steps_[node].partition, node->shape);
    const std::int64_t rows = index->shape[0];
    if (rows < static_cast<std::int64_t>(members())) return placed(node, target);

    const Step& heavier = std::max(steps_[index], steps_[values], [](const Step& a, const Step& b) {
      return std::pair(a.partition.splits(0), a.bulk) < std::pair(b.partition.splits(0), b.bulk);
    });
    const Partition source = heavier.partition.splits(0) ? Partition::block(0, heavier.partition.bounds)
                                                         : Partition::fair(0, rows, steps_.strengths());
    if (node->shape[0] <= rows / static_cast<std::int64_t>(members()))
      return scatter_privately(*node, source);
    if (count_of(*values) <= small_array || !target.splits(0) || steps_.is_streamed())
      return placed(node, target);
    // A block at a time goes to all members, each of which keeps the rows that are its own.
    Handle result = node->operands[2];
    for (const std::size_t member : busy_members(source)) {
      const Range block = source.range_of(member);
      const std::array operands{slice(index, 0, block), slice(values, 0, block), result};
      result = cut(copy_of(*node, node->shape, *node->device, operands), target);
    }
    return result;
  }

  /// Each member scatters its own rows into a whole target.
  Handle scatter_privately(const Node& node, const Partition& source) {
    const std::vector<std::size_t> owners = busy_members(source);
    const std::int64_t rows = node.shape[0];
    const Handle all = copy_of(node, node.shape, *node.device, std::span(node.operands).first(2));
    all->shape[0] = rows * std::ssize(owners);
    in_role(Role::Partial, all, one_each(source, owners, rows), source);
    Handle result = node.operands[2];
    for (std::int64_t k = 0; k < std::ssize(owners); ++k)
      result = joined(apply(op_of(node.reducer), {result, slice(all, 0, Range{0, rows} + k * rows)}));
    return result;
  }

  /// Gives the gather a footprint, if its indices are stored and let each member read little more than a
  /// block.
  bool is_surveyed(const Handle& node, int source_axis) {
    const Handle* indices = &node->operands[index_operand(*node, source_axis)];
    int axis = node->shape.rank() - (*indices)->shape.rank();
    if (const Node& view = **indices; view.kind == Kind::View && only_adds_axes(view)) {
      axis += view.axes[0].axis;
      indices = &view.operands.front();
    }
    const Step& stored = steps_[*indices];
    if (!surveyor_ || !stored.is_stored() || count_of(*stored.node) <= small_array) return false;
    const SharedSurvey survey = surveyor_(stored);
    if (!survey || stored->shape[0] != node->shape[axis]) return false;
    const std::int64_t extent = node->operands[0]->shape[source_axis];
    const Partition fair = Partition::fair(0, extent, steps_.strengths());
    for (std::size_t member = 0; member < members(); ++member) {
      const Range read = survey->values_at(stored.partition.range_of(member), {0, extent});
      if (static_cast<double>(read.size()) >
          widest_footprint * static_cast<double>(fair.range_of(member).size()))
        return false;
    }
    steps_[node].footprint = {survey, axis, source_axis};
    return true;
  }

  /// A source that is too large for every member to hold is read a block at a time.
  Handle gather(const Handle& node) {
    const Handle& array = node->operands[0];
    steps_[array].is_gathered = true;
    const Partition source = steps_[array].partition;
    const auto parts = static_cast<double>(members());
    // Every chunk would fetch every block, at a cost that grows with the square of the size.
    if (steps_.is_streamed()) return node;
    if (node->free_scopes != 0 || source.kind != Spread::Block ||
        node->axes[source.axis].axis != graph::no_axis || count_of(*array) <= small_array)
      return node;
    if (is_surveyed(node, source.axis) || count_of(*array) * parts <= count_of(*node) ||
        steps_[node].would_blur_faults())
      return node;
    const std::size_t slot = index_operand(*node, source.axis);
    const Partition target = steps_.settle(steps_[node]);
    // Either the indices go to the blocks, or the blocks go to the indices, one after another.
    const bool moves_indices = count_of(*node) * parts <= count_of(*array);
    Handle result;
    for (const std::size_t member : busy_members(source)) {
      const Range block = source.range_of(member);
      const Handle index = counted_within(node->operands[slot], block);
      std::vector<Handle> operands = node->operands;
      operands[0] = slice(array, source.axis, block);
      operands[slot] = index;
      const Handle found = copy_of(*node, node->shape, *node->device, operands);
      if (moves_indices) cut(found, Partition::single(member));
      if (result && !moves_indices) cut(result, target);
      result = result ? apply(Op::Select, {apply(Op::Less, {index, like(index, 0)}), result, found}) : found;
    }
    return placed(result, target);
  }

  Steps& steps_;
  const Surveyor& surveyor_;
  std::map<std::tuple<std::vector<const Node*>, Kind, graph::AxisSet>, std::vector<Handle>> tuples_;
};

}  // namespace

std::vector<Handle> lower(std::span<const Handle> nodes, Steps& steps, const Surveyor& surveyor) {
  Lowering lowering(steps, surveyor);
  std::vector<Handle> images;
  images.reserve(nodes.size());
  std::vector<Handle> operands;
  for (const Handle& node : nodes) {
    operands.clear();
    for (const Handle& operand : node->operands) operands.push_back(images[operand->position]);
    const Handle copy = copy_of(*node, node->shape, *node->device, operands);
    copy->parts = node->parts;
    images.push_back(lowering.lower(copy));
  }
  return images;
}

}  // namespace skel::split
