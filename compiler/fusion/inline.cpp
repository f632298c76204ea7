#include "compiler/fusion/inline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/fusion/terms.hpp"
#include "compiler/graph/bins.hpp"
#include "compiler/graph/callee.hpp"

#include <utility>

namespace skel::fusion {
namespace {

using program::Border;
using program::Kind;
using program::Node;
using symbolic::AtomKind;
using Index = std::vector<Expr>;

/// Building terms recurses, and so does emitting them. Cuts keep all else far shallower than this.
constexpr int depth_limit = 10'000;
constexpr std::int64_t longest_unrolled_sum = 4;
constexpr std::size_t most_stacked = 16;

/// `positions` on the axes of `shape` that are longer than 1.
Index spread(std::span<const Expr> positions, std::span<const Expr> shape) {
  Index index(shape.size());
  auto next = positions.begin();
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] != 1) index[axis] = *next++;
  return index;
}

Expr apply_border(Border border, Expr position, Expr extent) {
  switch (border) {
    case Border::Clamp: return apply(AtomKind::Clamp, position, extent);
    case Border::Wrap: return apply(AtomKind::Wrap, position, extent);
    case Border::Mirror: return apply(AtomKind::Mirror, position, extent);
    case Border::None: break;
  }
  return position;
}

/// `index` for an operand that broadcasts, and so may lack leading axes or have extent 1.
Index trim(Index index, std::span<const Expr> shape) {
  index.erase(index.begin(), index.end() - std::ssize(shape));
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == 1) index[axis] = 0;
  return index;
}

TermId advance(TermId first, std::size_t steps) { return static_cast<TermId>(index_of(first) + steps); }

bool joins_last_axis(const Node& node) {
  return node.kind == Kind::Concat && node.axis == std::ssize(node.shape) - 1;
}

/// Adds the arrays that such a node joins, and tells whether each has extent 1 on that axis.
bool add_layers(std::vector<NodeId>& layers, const Program& program, const std::set<NodeId>& stored,
                NodeId join) {
  return std::ranges::all_of(program[join].operands, [&](NodeId id) {
    if (joins_last_axis(program[id]) && !stored.contains(id)) return add_layers(layers, program, stored, id);
    layers.push_back(id);
    return program[id].shape.back() == 1 && layers.size() <= most_stacked;
  });
}

class Inliner {
 public:
  Inliner(const Program& program, const Group& group, const std::set<NodeId>& stored,
          symbolic::Algebra& algebra, symbolic::Facts& facts)
      : program_(program), group_(group), stored_(stored), facts_(facts), terms_(kernel_.terms, algebra) {
    for (const Group::Member& member : group.body) own_.insert(member.node);
    own_.insert(group.epilogue.begin(), group.epilogue.end());
    for (int axis = 0; axis < std::ssize(group.domain); ++axis) {
      kernel_.axes.push_back({group.domain[axis], graph::contains(group.reduced, axis)});
      everywhere_.push_back(algebra.variable(axis));
      if (!kernel_.axes.back().is_reduced) kept_.push_back(everywhere_.back());
    }
  }

  Kernel run() {
    kernel_.form = group_.form;
    for (const auto& [id, phase] : group_.body) {
      const Node& node = program_[id];
      if (node.kind == Kind::Scatter) {
        add_scatter(id);
        continue;
      }
      if (is_collective(node)) add_reduction(id, phase);
      const bool reduces = is_collective(node) && node.kind == Kind::Reduce;
      add_store(id, reduces ? kept_ : everywhere_, reduces ? kernel_.results : kernel_.stores);
    }
    for (const NodeId id : group_.epilogue) add_store(id, kept_, kernel_.results);
    kernel_.name = kernel_name(kernel_);
    return std::move(kernel_);
  }

  /// The group's domain is that of each layer.
  Kernel run_stack(NodeId id, std::span<const NodeId> layers) {
    const std::vector<Expr>& shape = program_[layers.front()].shape;
    const Index index = spread(everywhere_, shape);
    for (std::int64_t k = 0; const NodeId layer : layers)
      kernel_.stores.push_back({id, flatten(index, shape) * std::ssize(layers) + k++, term_at(layer, index)});
    kernel_.name = kernel_name(kernel_);
    return std::move(kernel_);
  }

 private:
  /// The variables of one open loop or combiner.
  using Frame = std::vector<TermId>;

  void add_store(NodeId id, const Index& positions, std::vector<Store>& stores) {
    if (!stored_.contains(id)) return;
    const Index index = spread(positions, program_[id].shape);
    stores.push_back({id, flatten(index, program_[id].shape), term_at(id, index)});
  }

  void add_scatter(NodeId id) {
    const Node& node = program_[id];
    const Index index = spread(everywhere_, domain_of(program_, node));
    const std::span columns = std::span(node.shape).subspan(1);
    kernel_.scatters.push_back({id, node.reducer, term_at(node.operands[0], index), node.shape[0],
                                product(columns), flatten(std::span(index).subspan(1), columns),
                                term_at(node.operands[1], index)});
  }

  void add_reduction(NodeId id, int phase) {
    const Node& node = program_[id];
    const Index index = spread(everywhere_, domain_of(program_, node));
    const TermId first = once_for_tuple(node, index, [&] {
      kernel_.reductions.push_back(build_reduction(node, index));
      kernel_.reductions.back().phase = phase;
      const Term result{.kind = TermKind::Result, .index = std::ssize(kernel_.reductions) - 1};
      return terms_.add_tuple(result, types_of(node), index);
    });
    results_[id] = advance(first, node.component);
  }

  Reduction build_reduction(const Node& node, const Index& index) {
    const std::span operands(node.operands);
    const std::size_t count = tuple_size(node);
    Reduction reduction{
        .reducer = node.reducer, .values = terms_at(operands.first(count), index), .math = node.math};
    reduction.checks_indices = node.checks_indices;
    reduction.is_sequential = node.is_sequential;
    if (node.reducer == program::Reducer::ArgMin || node.reducer == program::Reducer::ArgMax) {
      const std::vector<Expr>& shape = program_[operands[0]].shape;
      for (int axis = 0; axis < std::ssize(shape); ++axis)
        if (graph::contains(node.reduced, axis))
          reduction.position = reduction.position * shape[axis] + index[axis];
    }
    if (node.reducer != program::Reducer::Custom) return reduction;
    Combiner& combiner = reduction.combiner;
    combiner.identities = terms_at(operands.subspan(count, count), index);
    Frame frame;
    for (const ScalarType type : types_of(node)) {
      frame.push_back(combiner.earlier.emplace_back(terms_.variable(type, {})));
      frame.push_back(combiner.later.emplace_back(terms_.variable(type, {})));
    }
    combiner.combined = terms_within(node.scope, frame, operands.subspan(2 * count), index);
    return reduction;
  }

  std::vector<ScalarType> types_of(const Node& node) const {
    std::vector<ScalarType> types(tuple_size(node), node.type);
    if (node.reducer == program::Reducer::Binned && types.size() == 1) {
      types.resize(graph::bins::Format(program_[node.operands[0]].type).words(), node.type);
      return types;
    }
    for (std::size_t k = 0; k < types.size(); ++k)
      if (std::cmp_not_equal(k, node.component)) types[k] = program_[node.operands[k]].type;
    return types;
  }

  /// The nodes of one tuple differ only in their components, and share one loop or reduction.
  TermId once_for_tuple(Node node, const Index& index, const std::function<TermId()>& build_first) {
    node.component = 0;
    node.type = {};
    std::tuple key(node, index, context_of(node));
    if (const auto found = tuples_.find(key); found != tuples_.end()) return found->second;
    return tuples_[std::move(key)] = build_first();
  }

  /// Tells apart the frames in which a node may be built: by a variable of the innermost that it uses.
  std::optional<TermId> context_of(const Node& node) const {
    if (node.free_scopes == 0) return std::nullopt;
    const auto frame = frames_.find(std::bit_width(node.free_scopes) - 1);
    if (frame == frames_.end() || frame->second.empty())
      throw Error("a value of a loop or a combiner is used outside it; return it in the state instead");
    return frame->second.front();
  }

  std::vector<TermId> terms_within(int scope, Frame frame, std::span<const NodeId> ids, const Index& index) {
    std::swap(frames_[scope], frame);
    std::vector<TermId> terms = terms_at(ids, index);
    std::swap(frames_[scope], frame);
    return terms;
  }

  std::vector<TermId> terms_at(std::span<const NodeId> ids, const Index& index) {
    std::vector<TermId> terms;
    terms.reserve(ids.size());
    for (const NodeId id : ids) terms.push_back(term_at(id, index));
    return terms;
  }

  TermId add(Term term) { return terms_.add(std::move(term)); }

  TermId term_at(NodeId id, const Index& reader_index) {
    const Index index = trim(reader_index, program_[id].shape);
    std::tuple key(id, index, context_of(program_[id]));
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    if (++depth_ > depth_limit)
      throw CompileError(fmt::format(
          "a loop's body or a combiner is over {} operations deep; write repeated steps with for_loop",
          depth_limit));
    const TermId term = build(id, index);
    --depth_;
    return known_[std::move(key)] = term;
  }

  TermId build(NodeId id, const Index& index) {
    const Node& node = program_[id];
    if (stored_.contains(id) && !own_.contains(id)) return build_load(id, index);
    switch (node.kind) {
      case Kind::Constant: return add({.kind = TermKind::Scalar, .type = node.type, .index = node.value});
      case Kind::Iota:
        return add(
            {.kind = TermKind::Index, .type = node.type, .index = node.value + flatten(index, node.shape)});
      case Kind::Map: return build_map(node, index);
      case Kind::View: return build_view(node, index);
      case Kind::Reshape:
        return term_at(node.operands[0],
                       unflatten(flatten(index, node.shape), program_[node.operands[0]].shape));
      case Kind::Concat: return build_concat(node, index);
      case Kind::Overlay: return build_overlay(node, index);
      case Kind::Gather: return build_gather(node, index);
      case Kind::Variable: return variable_of(node);
      case Kind::Loop:
        return advance(once_for_tuple(node, index, [&] { return build_loop(node, index); }), node.component);
      case Kind::Call:
        return advance(once_for_tuple(node, index, [&] { return build_call(node, index); }), node.component);
      default:
        if (!node.is_serial) return results_.at(id);
        return advance(once_for_tuple(node, index, [&] { return build_fold(node, index); }), node.component);
    }
  }

  TermId build_load(NodeId id, const Index& index) {
    const Node& node = program_[id];
    Term load{.kind = TermKind::Load, .type = node.type, .index = flatten(index, node.shape), .array = id};
    for (std::size_t axis = 0; axis < index.size(); ++axis)
      if (node.shape[axis] != 1) load.positions.push_back(index[axis]);
    return add(std::move(load));
  }

  TermId variable_of(const Node& node) const {
    const Frame& frame = frames_.at(node.scope);
    if (node.component >= std::ssize(frame) || kernel_[frame[node.component]].type != node.type)
      throw Error("a value of one loop or combiner is used in another; return it in the state instead");
    return frame[node.component];
  }

  TermId build_gather(const Node& node, const Index& index) {
    Index source;
    auto next = node.operands.begin() + 1;
    for (const program::AxisMap& map : node.axes) {
      const Expr extent = program_[node.operands[0]].shape[source.size()];
      if (map.is_whole) {
        source.push_back(index[map.axis]);
        continue;
      }
      const TermId wanted = term_at(*next++, index);
      source.push_back(terms_.datum(
          add({.kind = TermKind::Position, .type = ScalarType::I64, .index = extent, .operands = {wanted}})));
    }
    return term_at(node.operands[0], source);
  }

  TermId build_loop(const Node& node, const Index& index) {
    const std::span operands(node.operands);
    const std::vector<ScalarType> types = types_of(node);
    Term loop{.kind = TermKind::Loop, .operands = terms_at(operands.first(types.size()), index)};
    Frame frame;
    for (const ScalarType type : types)
      frame.push_back(loop.operands.emplace_back(terms_.variable(type, index)));
    for (const TermId term : terms_within(node.scope, frame, operands.subspan(types.size()), index))
      loop.operands.push_back(term);
    return terms_.add_tuple(loop, types, {});
  }

  TermId build_call(const Node& node, const Index& index) {
    Term call{.kind = TermKind::Call, .math = node.math, .callee = node.callee};
    for (const NodeId operand : node.operands)
      call.operands.push_back(
          takes_whole(node, call.operands.size())
              ? add({.kind = TermKind::Whole, .type = program_[operand].type, .array = operand})
              : term_at(operand, index));
    return terms_.add_tuple(call, node.callee->results, {});
  }

  TermId build_fold(const Node& node, Index index) {
    const std::vector<Expr>& shape = program_[node.operands[0]].shape;
    std::vector<Expr> extents = shape;
    for (int axis = 0; axis < std::ssize(shape); ++axis)
      if (!graph::contains(node.reduced, axis)) extents[axis] = 1;
    const auto index_at = [&](Expr trip) {
      const Index within = unflatten(trip, extents);
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (extents[axis] != 1) index[axis] = within[axis];
      return index;
    };
    const Expr trips = product(extents);
    // A sum over a few coordinates needs no loop, which leaves the kernel a simpler schedule.
    if (node.reducer == program::Reducer::Sum && trips.is_constant() &&
        trips.hint() <= longest_unrolled_sum) {
      TermId total = add({.kind = TermKind::Scalar, .type = node.type});
      for (std::int64_t trip = 0; trip < trips.hint(); ++trip)
        total = add({.kind = TermKind::Apply,
                     .type = node.type,
                     .op = Op::Add,
                     .math = node.math,
                     .operands = {total, term_at(node.operands[0], index_at(trip))}});
      return total;
    }

    const TermId counter = terms_.variable(ScalarType::I64, {});
    const Reduction reduction = build_reduction(node, index_at(terms_.datum(counter)));
    kernel_.folds.push_back({trips, counter, reduction});

    Term fold{.kind = TermKind::Fold, .index = std::ssize(kernel_.folds) - 1, .operands = reduction.values};
    for (const auto* terms : {&reduction.combiner.identities, &reduction.combiner.combined})
      fold.operands.insert(fold.operands.end(), terms->begin(), terms->end());
    return terms_.add_tuple(fold, types_of(node), {});
  }

  TermId build_map(const Node& node, const Index& index) {
    return add({.kind = TermKind::Apply,
                .type = node.type,
                .op = node.op,
                .math = node.math,
                .operands = terms_at(node.operands, index),
                .checks_indices = node.checks_indices});
  }

  TermId build_view(const Node& node, const Index& index) {
    Index source;
    for (const program::AxisMap& map : node.axes) {
      const Expr position = map.offset + (map.axis == graph::no_axis ? 0 : map.step * index[map.axis]);
      const Expr extent = program_[node.operands[0]].shape[source.size()];
      source.push_back(map.is_whole ? position : apply_border(node.border, position, extent));
    }
    return term_at(node.operands[0], source);
  }

  TermId build_concat(const Node& node, const Index& index) {
    const Expr seam = program_[node.operands[0]].shape[node.axis];
    Index beyond = index;
    beyond[node.axis] = index[node.axis] - seam;
    return add({.kind = TermKind::Choose,
                .type = node.type,
                .operands = {term_at(node.operands[0], index), term_at(node.operands[1], beyond)},
                .bounds = {{index[node.axis], seam}}});
  }

  TermId build_overlay(const Node& node, const Index& index) {
    const Node& part = program_[node.operands[1]];
    Term term{.kind = TermKind::Replace, .type = node.type};
    Index inside = index;
    for (const program::AxisMap& map : node.axes) {
      if (map.is_whole) continue;
      const Expr distance = index[map.axis] - map.offset;
      term.bounds.push_back({distance, part.shape[map.axis] * map.step});
      if (map.step != 1) term.bounds.push_back({distance % map.step, 1});
      inside[map.axis] = distance / map.step;
    }
    term.is_usual =
        std::ranges::all_of(node.axes, [](const program::AxisMap& map) { return map.step == 1; }) &&
        facts_.prefers(less(node.size(), 2 * part.size()));
    term.operands = {term_at(node.operands[1], inside), term_at(node.operands[0], index)};
    return add(std::move(term));
  }

  const Program& program_;
  const Group& group_;
  const std::set<NodeId>& stored_;
  symbolic::Facts& facts_;
  std::set<NodeId> own_;
  Kernel kernel_;
  TermTable terms_;
  int depth_ = 0;
  Index everywhere_;
  Index kept_;
  std::map<int, Frame> frames_;
  std::map<std::tuple<NodeId, Index, std::optional<TermId>>, TermId> known_;
  std::map<std::tuple<Node, Index, std::optional<TermId>>, TermId> tuples_;
  std::map<NodeId, TermId> results_;
};

}  // namespace

Kernel inline_group(const Program& program, const Group& group, const std::set<NodeId>& stored,
                    symbolic::Algebra& algebra, symbolic::Facts& facts) {
  return Inliner(program, group, stored, algebra, facts).run();
}

std::optional<Kernel> inline_stack(const Program& program, const Group& group, const std::set<NodeId>& stored,
                                   symbolic::Algebra& algebra, symbolic::Facts& facts) {
  if (group.form != Form::Map || group.body.size() != 1 || group.domain.size() < 2) return std::nullopt;
  const NodeId id = group.body.front().node;
  std::vector<NodeId> layers;
  if (!joins_last_axis(program[id]) || !add_layers(layers, program, stored, id)) return std::nullopt;
  Group rows = group;
  rows.domain.pop_back();
  return Inliner(program, rows, stored, algebra, facts).run_stack(id, layers);
}

}  // namespace skel::fusion
