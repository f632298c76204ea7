#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "compiler/program/passes.hpp"

namespace skel::program {
namespace {

using graph::Spoiled;

/// What a spoiled element is stored as. With its array's status, that tells later plans which elements are
/// spoiled at no cost in memory. A good element that equals it is taken for spoiled only in a spoiled array.
Expr marker(ScalarType type) {
  if (type == ScalarType::Bool) return 1;
  return static_cast<std::int64_t>(0xa5a5'a5a5'a5a5'a5a5U >> (64 - 8 * size_of(part_type(type))));
}

/// Where a node is spoiled: a `bool` node that broadcasts to it, or nothing if it cannot be.
using Fault = std::optional<NodeId>;

class FaultTracker {
 public:
  explicit FaultTracker(const Program& source) : source_(source) {}

  Program run() {
    std::vector<NodeId> statuses;
    const std::vector<bool> is_value = find_values();
    for (const Node& original : source_.nodes) {
      Node node = original;
      node.checks_indices = !is_value[values_.size()];
      std::vector<Fault> faults;
      for (NodeId& operand : node.operands) {
        faults.push_back(faults_[index_of(operand)]);
        operand = values_[index_of(operand)];
      }
      if (node.kind == Kind::Check) {
        values_.push_back(node.operands[0]);
        faults_.push_back(either(either(faults[0], faults[1]), node.operands[1]));
      } else if (node.has_status) {
        values_.push_back(keep(node));
        const Expr number = std::ssize(source_.inputs) + std::ssize(statuses);
        statuses.push_back(add({.kind = Kind::Stored, .type = ScalarType::U8, .value = number}));
        faults_.emplace_back(read_status(values_.back(), statuses.back()));
      } else {
        const bool is_clean = std::ranges::none_of(faults, &Fault::has_value);
        faults_.push_back(is_clean ? std::nullopt : propagate(node, faults));
        values_.push_back(keep(std::move(node)));
      }
    }
    for (const NodeId id : source_.inputs) result_.inputs.push_back(values_[index_of(id)]);
    result_.inputs.insert(result_.inputs.end(), statuses.begin(), statuses.end());
    for (const NodeId id : source_.outputs) result_.outputs.push_back(values_[index_of(id)]);
    for (const std::size_t k : source_.fallible_outputs) add_status(k, faults_[index_of(source_.outputs[k])]);
    return std::move(result_);
  }

 private:
  /// The nodes that the outputs need for more than checks.
  std::vector<bool> find_values() const {
    std::vector<bool> is_value(source_.nodes.size());
    for (const NodeId id : source_.outputs) is_value[index_of(id)] = true;
    for (std::size_t i = is_value.size(); i-- > 0;) {
      const Node& node = source_.nodes[i];
      if (!is_value[i]) continue;
      for (const NodeId operand :
           std::span(node.operands).first(node.kind == Kind::Check ? 1 : node.operands.size()))
        is_value[index_of(operand)] = true;
    }
    return is_value;
  }

  NodeId keep(Node node) {
    // A tuple's nodes must stay alike, and other kinds are not shown as work.
    const bool is_tuple = node.reducer == Reducer::Custom || node.reducer == Reducer::Binned;
    node.checks_indices &= node.kind == Kind::Map || (node.reduced != 0 && !is_tuple);
    return append_node(result_, std::move(node));
  }
  NodeId add(Node node) {
    node.checks_indices = true;
    return keep(std::move(node));
  }
  std::vector<Expr> shape_of(NodeId id) const { return result_[id].shape; }
  bool is_uniform(NodeId id) const { return squeeze(result_[id].shape).empty(); }

  NodeId constant(ScalarType type, Expr bits) {
    return add({.kind = Kind::Constant, .type = type, .value = bits});
  }
  NodeId constant(Spoiled extent) { return constant(ScalarType::U8, static_cast<std::int64_t>(extent)); }
  NodeId or_clean(Fault fault) { return fault ? *fault : constant(ScalarType::Bool, 0); }

  NodeId map(Op op, std::vector<NodeId> operands) {
    const ScalarType type = result_type(op, result_[operands.back()].type);
    std::vector<Expr> shape = broadcast_shape(result_, operands);
    return add({Kind::Map, type, std::move(shape), std::move(operands), op});
  }

  /// The faults, none of them an `or`, that this one joins.
  std::set<NodeId> causes_of(NodeId fault) const {
    const auto found = causes_.find(fault);
    return found == causes_.end() ? std::set{fault} : found->second;
  }

  /// Notes that the uniform fault `summary` holds whenever `fault` holds anywhere.
  NodeId summarising(NodeId summary, NodeId fault) {
    std::set<NodeId>& covered = covered_[summary];
    for (const NodeId cause : causes_of(fault)) {
      covered.insert(cause);
      if (const auto found = covered_.find(cause); found != covered_.end())
        covered.insert(found->second.begin(), found->second.end());
    }
    return summary;
  }

  /// Leaves out the causes that another covers. So once a solver has scaled a vector by its own dot product,
  /// one `bool` says whether it is spoiled, rather than an array of them.
  Fault either(Fault a, Fault b) {
    if (!a || !b || a == b) return a ? a : b;
    std::set<NodeId> causes = causes_of(*a);
    causes.merge(causes_of(*b));
    std::set<NodeId> needed = causes;
    for (const NodeId cause : causes)
      if (const auto found = covered_.find(cause); found != covered_.end())
        std::erase_if(needed, [&](NodeId other) { return found->second.contains(other); });

    const std::vector<NodeId> parts =
        needed == causes ? std::vector{*a, *b} : std::vector(needed.begin(), needed.end());
    NodeId joined = parts.front();
    for (const NodeId part : std::span(parts).subspan(1)) joined = map(Op::Or, {joined, part});
    causes_[joined] = std::move(needed);
    return joined;
  }

  Fault any(std::span<const Fault> faults) {
    Fault all;
    for (const Fault fault : faults) all = either(all, fault);
    return all;
  }

  NodeId stretch(Fault fault, const std::vector<Expr>& shape) {
    const NodeId id = or_clean(fault);
    Node view{Kind::View, ScalarType::Bool, shape, {id}};
    for (auto axis = std::ssize(shape) - std::ssize(result_[id].shape); const Expr extent : shape_of(id)) {
      const AxisMap whole{.axis = static_cast<int>(axis++), .is_whole = true};
      view.axes.push_back(extent == 1 ? AxisMap() : whole);
    }
    return add(std::move(view));
  }

  /// Of rank 0.
  Fault anywhere(Fault fault) {
    if (!fault) return fault;
    const std::size_t rank = result_[*fault].shape.size();
    const Fault all = along(fault, shape_of(*fault), static_cast<AxisSet>((1U << rank) - 1));
    const Node lone{
        .kind = Kind::View, .type = ScalarType::Bool, .operands = {*all}, .axes = std::vector<AxisMap>(rank)};
    return summarising(add(lone), *all);
  }

  Fault along(Fault fault, std::vector<Expr> shape, AxisSet axes, bool is_serial = false) {
    if (!fault || is_uniform(*fault)) return fault;
    const NodeId operand = stretch(fault, shape);
    for (int axis = 0; axis < std::ssize(shape); ++axis)
      if (graph::contains(axes, axis)) shape[axis] = 1;
    const NodeId any_along = add({.kind = Kind::Reduce,
                                  .type = ScalarType::Bool,
                                  .shape = shape,
                                  .operands = {operand},
                                  .reducer = Reducer::Max,
                                  .reduced = axes,
                                  .is_serial = is_serial});
    return is_uniform(any_along) ? summarising(any_along, *fault) : any_along;
  }

  /// The node's own movement of elements, applied to the faults of its first `count` operands.
  Fault moved(Node node, std::span<const Fault> faults, std::size_t count) {
    if (count == 1 && !faults[0]) return std::nullopt;
    if (count == 1 && is_uniform(*faults[0])) return anywhere(faults[0]);
    node.type = ScalarType::Bool;
    for (std::size_t k = 0; k < count; ++k) node.operands[k] = stretch(faults[k], shape_of(node.operands[k]));
    return add(std::move(node));
  }

  Fault propagate(Node& node, std::span<const Fault> faults) {
    switch (node.kind) {
      case Kind::Map:
        if ((node.op == Op::And || node.op == Op::Or) && node.type == ScalarType::Bool && faults[1]) {
          // As in C++, the second operand counts only where the first leaves the answer open.
          const NodeId is_open = node.op == Op::And ? node.operands[0] : map(Op::Not, {node.operands[0]});
          return either(faults[0], map(Op::And, {is_open, *faults[1]}));
        }
        if (node.op != Op::Select || (!faults[1] && !faults[2])) return any(faults);
        return either(faults[0],
                      map(Op::Select, {node.operands[0], or_clean(faults[1]), or_clean(faults[2])}));
      case Kind::View:
      case Kind::Reshape:
      case Kind::Concat:
      case Kind::Overlay: return moved(node, faults, faults.size());
      case Kind::Gather: return either(moved(node, faults, 1), any(faults.subspan(1)));
      case Kind::Scatter: return either(anywhere(any(faults.first(2))), anywhere(any(faults.subspan(2))));
      case Kind::Sort: return along(faults[0], node.shape, node.reduced);
      case Kind::Loop: return through_loop(node, faults);
      case Kind::Call: return through_call(node, faults);
      default: return through_combination(node, faults);
    }
  }

  Fault through_call(const Node& node, std::span<const Fault> faults) {
    Fault all;
    for (std::size_t k = 0; k < faults.size(); ++k)
      all = either(all, takes_whole(node, k) ? anywhere(faults[k]) : faults[k]);
    return all;
  }

  /// The loop gets one more value, which says that it has met a bad index, and ends it. A spoiled condition
  /// cannot be trusted to.
  Fault through_loop(Node& node, std::span<const Fault> faults) {
    const auto count = std::ssize(faults) / 2;
    const NodeId has_failed = add({.kind = Kind::Variable,
                                   .type = ScalarType::Bool,
                                   .component = static_cast<int>(count),
                                   .scope = node.scope});
    const NodeId goes_on = *either(node.operands.back(), faults.back());
    node.operands.back() = map(Op::And, {map(Op::Not, {has_failed}), goes_on});
    node.operands.insert(node.operands.end() - 1, or_clean(any(faults.subspan(count))));
    node.operands.insert(node.operands.begin() + count, or_clean(any(faults.first(count))));
    return last_component(node, count);
  }

  /// A combiner that reads an array gets one more element in its tuples. Otherwise faults combine on their
  /// own.
  Fault through_combination(Node& node, std::span<const Fault> faults) {
    const auto count = static_cast<std::ptrdiff_t>(tuple_size(node));
    const std::vector<Expr> shape = shape_of(node.operands[0]);
    const Fault elements = any(faults.first(count));
    const Fault within = any(faults.subspan(count));
    if (!within && node.kind == Kind::Reduce) return along(elements, shape, node.reduced, node.is_serial);
    if (!within) {
      const Node scan{.kind = Kind::Scan,
                      .shape = shape,
                      .operands = {node.operands[0]},
                      .reducer = Reducer::Max,
                      .reduced = node.reduced};
      return moved(scan, {&elements, 1}, 1);
    }
    Fault combined = within;
    for (const int side : {0, 1}) {
      combined = either(combined, add({.kind = Kind::Variable,
                                       .type = ScalarType::Bool,
                                       .component = static_cast<int>(2 * count + side),
                                       .scope = node.scope}));
    }
    node.operands.push_back(*combined);
    node.operands.insert(node.operands.begin() + 2 * count, or_clean(std::nullopt));
    node.operands.insert(node.operands.begin() + count, stretch(elements, shape));
    return last_component(node, count);
  }

  NodeId last_component(Node node, std::ptrdiff_t component) {
    node.type = ScalarType::Bool;
    node.component = static_cast<int>(component);
    return add(std::move(node));
  }

  NodeId read_status(NodeId value, NodeId status) {
    const ScalarType type = result_[value].type;
    const NodeId is_marked = map(Op::Equal, {value, constant(type, marker(type))});
    const NodeId has_marks = map(Op::Equal, {status, constant(Spoiled::SomeElements)});
    return map(Op::Or, {map(Op::Equal, {status, constant(Spoiled::Everything)}),
                        map(Op::And, {has_marks, is_marked})});
  }

  void add_status(std::size_t output, Fault fault) {
    const NodeId value = result_.outputs[output];
    const bool is_partial = fault && !is_uniform(*fault);
    if (is_partial) {
      const ScalarType type = result_[value].type;
      // Over the whole shape, so that the search for a fault joins the kernel that stores the array.
      fault = stretch(fault, shape_of(value));
      result_.outputs[output] = map(Op::Select, {*fault, constant(type, marker(type)), value});
    }
    const NodeId extent = constant(is_partial ? Spoiled::SomeElements : Spoiled::Everything);
    result_.outputs.push_back(
        map(Op::Select, {or_clean(anywhere(fault)), extent, constant(Spoiled::Nothing)}));
  }

  const Program& source_;
  Program result_;
  /// For each node of the source.
  std::vector<NodeId> values_;
  std::vector<Fault> faults_;
  /// For faults, which are nodes of the result.
  std::map<NodeId, std::set<NodeId>> causes_;
  std::map<NodeId, std::set<NodeId>> covered_;
};

}  // namespace

void track_faults(Program& program, symbolic::Facts& /*facts*/) { program = FaultTracker(program).run(); }

}  // namespace skel::program
