#include "compiler/fusion/inline.hpp"

#include <algorithm>
#include <map>

namespace skel::fusion {
namespace {

using program::Border;
using program::Kind;
using program::Node;
using symbolic::AtomKind;
using Index = std::vector<Expr>;

constexpr std::size_t operations_in_name = 4;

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

class Inliner {
 public:
  Inliner(const Program& program, const Group& group, const std::set<NodeId>& stored, symbolic::Facts& facts)
      : program_(program), group_(group), stored_(stored), facts_(facts) {
    own_.insert(group.body.begin(), group.body.end());
    own_.insert(group.epilogue.begin(), group.epilogue.end());
  }

  Kernel run(symbolic::Algebra& algebra) {
    Index everywhere;
    Index kept;
    for (int axis = 0; axis < std::ssize(group_.domain); ++axis) {
      kernel_.axes.push_back({group_.domain[axis], graph::contains(group_.reduced, axis)});
      everywhere.push_back(algebra.variable(axis));
      if (!kernel_.axes.back().is_reduced) kept.push_back(everywhere.back());
    }
    for (const NodeId id : group_.body) {
      const bool reduces = program_[id].kind == Kind::Reduce;
      if (reduces) add_reduction(id, everywhere);
      add_store(id, reduces ? kept : everywhere, reduces ? kernel_.results : kernel_.stores);
    }
    for (const NodeId id : group_.epilogue) add_store(id, kept, kernel_.results);
    kernel_.name = name();
    return std::move(kernel_);
  }

 private:
  void add_store(NodeId id, const Index& positions, std::vector<Store>& stores) {
    if (!stored_.contains(id)) return;
    const Index index = spread(positions, program_[id].shape);
    stores.push_back({id, flatten(index, program_[id].shape), term_at(id, index)});
  }

  void add_reduction(NodeId id, const Index& positions) {
    const Node& node = program_[id];
    const std::vector<Expr>& shape = program_[node.operands[0]].shape;
    const Index index = spread(positions, shape);
    Reduction reduction{node.reducer, term_at(node.operands[0], index)};
    if (node.reducer == program::Reducer::ArgMin || node.reducer == program::Reducer::ArgMax) {
      for (int axis = 0; axis < std::ssize(shape); ++axis)
        if (graph::contains(node.reduced, axis))
          reduction.position = reduction.position * shape[axis] + index[axis];
    }
    results_[id] =
        add({.kind = TermKind::Result, .type = node.type, .index = std::ssize(kernel_.reductions)});
    kernel_.reductions.push_back(reduction);
  }

  TermId add(Term term) {
    const auto [entry, is_new] = ids_.try_emplace(term, static_cast<TermId>(kernel_.terms.size()));
    if (is_new) kernel_.terms.push_back(std::move(term));
    return entry->second;
  }

  TermId term_at(NodeId id, Index index) {
    // Broadcasting: an operand lacks leading axes, or has extent 1.
    const std::vector<Expr>& shape = program_[id].shape;
    index.erase(index.begin(), index.end() - std::ssize(shape));
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      if (shape[axis] == 1) index[axis] = 0;
    if (const auto found = known_.find({id, index}); found != known_.end()) return found->second;
    const TermId term = build(id, index);
    return known_[{id, index}] = term;
  }

  TermId build(NodeId id, const Index& index) {
    const Node& node = program_[id];
    if (stored_.contains(id) && !own_.contains(id))
      return add(
          {.kind = TermKind::Load, .type = node.type, .index = flatten(index, node.shape), .array = id});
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
      case Kind::Stored:
      case Kind::Reduce: break;
    }
    return results_.at(id);
  }

  TermId build_map(const Node& node, const Index& index) {
    Term term{.kind = TermKind::Apply, .type = node.type, .op = node.op, .math = node.math};
    for (const NodeId operand : node.operands) term.operands.push_back(term_at(operand, index));
    return add(std::move(term));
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

  /// The reductions and the dearest operations, for profilers.
  std::string name() const {
    std::vector<Op> operations;
    for (const Term& term : kernel_.terms)
      if (term.kind == TermKind::Apply && std::ranges::count(operations, term.op) == 0)
        operations.push_back(term.op);
    std::ranges::stable_sort(operations, std::greater(), [](Op op) { return info(op).cost; });
    operations.resize(std::min(operations.size(), operations_in_name));
    std::string text(kernel_.reductions.empty() ? "map"
                                                : program::name_of(kernel_.reductions.front().reducer));
    for (const Op op : operations) (text += '_') += info(op).name;
    return text;
  }

  const Program& program_;
  const Group& group_;
  const std::set<NodeId>& stored_;
  symbolic::Facts& facts_;
  std::set<NodeId> own_;
  Kernel kernel_;
  std::map<Term, TermId> ids_;
  std::map<std::pair<NodeId, Index>, TermId> known_;
  std::map<NodeId, TermId> results_;
};

}  // namespace

Kernel inline_group(const Program& program, const Group& group, const std::set<NodeId>& stored,
                    symbolic::Algebra& algebra, symbolic::Facts& facts) {
  return Inliner(program, group, stored, facts).run(algebra);
}

}  // namespace skel::fusion
