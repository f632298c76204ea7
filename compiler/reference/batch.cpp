#include "compiler/reference/batch.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/reference/arithmetic.hpp"
#include "compiler/reference/calls.hpp"

namespace skel::reference {
namespace {

using graph::Kind;
using graph::Node;

template <class T>
void keep_only(std::vector<T>& elements, std::span<const std::size_t> kept) {
  for (std::size_t i = 0; i < kept.size(); ++i) elements[i] = elements[kept[i]];
  elements.resize(kept.size());
}

/// Where the points lie in storage, if the layout is broadcast to their shape.
std::vector<std::int64_t> positions(const Layout& layout, const Points& points) {
  std::vector<std::int64_t> result(points.count, layout.origin);
  for (int axis = 0; axis < layout.rank; ++axis) {
    if (layout.extents[axis] == 1 || layout.strides[axis] == 0) continue;
    const std::vector<std::int64_t>& indices = points.along[axis + points.rank - layout.rank];
    for (std::size_t i = 0; i < points.count; ++i) result[i] += indices[i] * layout.strides[axis];
  }
  return result;
}

/// A stored array as a callee's argument, which is spoiled if any element is.
Element address_of(const Contents& array) {
  const runtime::Buffer& status = array.spoiled.buffer;
  return {reinterpret_cast<std::uintptr_t>(array.values.buffer.host_bytes().data()),
          status.size() != 0 && status.host_bytes().front() != std::byte{0}};
}

/// The states of a loop at the points that have left it, and at those that have not.
class LoopStates {
 public:
  explicit LoopStates(std::vector<Column> initial)
      : running(std::move(initial)), finished(running), points_(running.front().size()) {
    std::iota(points_.begin(), points_.end(), 0);
  }

  bool is_done() const { return points_.empty(); }

  /// Finishes the points at which `condition` is false or spoiled, and gives the places that the rest had.
  std::vector<std::size_t> continue_where(const Column& condition) {
    std::vector<std::size_t> kept;
    kept.reserve(condition.size());
    for (std::size_t i = 0; i < condition.size(); ++i) {
      if (condition[i].bits != 0 && !condition[i].is_spoiled) {
        kept.push_back(i);
        continue;
      }
      for (std::size_t k = 0; k < running.size(); ++k)
        finished[k][points_[i]] = {running[k][i].bits, condition[i].is_spoiled};
    }
    if (kept.size() == points_.size()) return kept;
    keep_only(points_, kept);
    for (Column& column : running) keep_only(column, kept);
    return kept;
  }

  /// A condition that is true, but spoiled wherever any part of the state is.
  Column soundness() const {
    Column condition(points_.size(), {1});
    for (const Column& column : running)
      for (std::size_t i = 0; i < column.size(); ++i) condition[i].is_spoiled |= column[i].is_spoiled;
    return condition;
  }

  std::vector<Column> running;
  std::vector<Column> finished;

 private:
  /// Where in `finished` each running point belongs.
  std::vector<std::size_t> points_;
};

}  // namespace

PointWalk::PointWalk(const Shape& shape, graph::AxisSet last) {
  Layout numbered = Layout::dense(shape);
  layout_ = numbered.with_axes_last(last);
  std::iota(numbered.extents.begin(), numbered.extents.end(), 0);
  axes_ = numbered.with_axes_last(last).extents;
  left_ = layout_.size();
}

Points PointWalk::next() {
  Points points{static_cast<std::size_t>(std::min(left_, batch_size)), layout_.rank};
  left_ -= static_cast<std::int64_t>(points.count);
  for (int axis = 0; axis < points.rank; ++axis) points.along[axis].resize(points.count);
  for (std::size_t i = 0; i < points.count; ++i, layout_.advance(index_))
    for (int axis = 0; axis < points.rank; ++axis) points.along[axes_[axis]][i] = index_[axis];
  return points;
}

void Batch::compute(std::span<const Node* const> nodes, std::span<const Column> arguments) {
  for (const Node* node : nodes) {
    switch (node->kind) {
      case Kind::Variable: columns_[node] = arguments[node->component]; break;
      case Kind::Check: check(*node); break;
      case Kind::Gather: gather(*node); break;
      case Kind::Loop: loop(*node); break;
      case Kind::Call: call(*node); break;
      default: map(*node);
    }
  }
}

const Column& Batch::column(const Node& node) {
  if (const auto found = columns_.find(&node); found != columns_.end()) return found->second;
  return columns_[&node] = read(context_->arrays.at(&node));
}

std::vector<Column> Batch::columns(std::span<const Handle> nodes) {
  std::vector<Column> result;
  for (const Handle& node : nodes) result.push_back(column(*node));
  return result;
}

Column Batch::read(const Contents& array) const {
  Column result(points_.count);
  const std::vector<std::int64_t> values = positions(array.values.layout, points_);
  const std::vector<std::int64_t> marks = positions(array.spoiled.layout, points_);
  for (std::size_t i = 0; i < result.size(); ++i)
    result[i] = {array.values.load(values[i]), array.spoiled.load(marks[i]) != 0};
  return result;
}

void Batch::map(const Node& node) {
  std::vector<const Column*> operands;
  operands.reserve(node.operands.size());
  for (const Handle& operand : node.operands) operands.push_back(&column(*operand));
  context_->maps.run(node, operands, columns_[&node]);
}

void Batch::check(const Node& node) {
  Column result = column(*node.operands[0]);
  const Column& is_bad = column(*node.operands[1]);
  for (std::size_t i = 0; i < result.size(); ++i)
    result[i].is_spoiled |= is_bad[i].bits != 0 || is_bad[i].is_spoiled;
  columns_[&node] = std::move(result);
}

void Batch::gather(const Node& node) {
  const Contents& source = context_->arrays.at(node.operands[0].get());
  const Layout& layout = source.values.layout;
  Column result(points_.count);
  std::vector<Coordinates> indices(points_.count);
  auto operand = node.operands.begin();
  for (int axis = 0; axis < layout.rank; ++axis) {
    const std::uint64_t last = layout.extents[axis] - 1;
    if (const int shared = node.axes[axis].axis; shared != graph::no_axis) {
      const std::vector<std::int64_t>& along = points_.along[shared + points_.rank - node.shape.rank()];
      for (std::size_t i = 0; i < result.size(); ++i) indices[i][axis] = last == 0 ? 0 : along[i];
      continue;
    }
    const Node& chooser = **++operand;
    const Column& chosen = column(chooser);
    for (std::size_t i = 0; i < result.size(); ++i) {
      indices[i][axis] = static_cast<std::int64_t>(std::min(as_index(chosen[i].bits, chooser.type), last));
      result[i].is_spoiled |= chosen[i].is_spoiled;
    }
  }
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i].bits = source.values.load(layout.position_of(indices[i]));
    result[i].is_spoiled |= source.spoiled.load(source.spoiled.layout.position_of(indices[i])) != 0;
  }
  columns_[&node] = std::move(result);
}

void Batch::loop(const Node& node) {
  const std::span<const Handle> operands = node.operands;
  const std::size_t width = operands.size() / 2;
  const std::span<const Handle> next = operands.subspan(width, width);
  const NodeList test = context_->outline.body(operands.last(1), node.scope);
  const NodeList step = context_->outline.body(next, node.scope);

  // Points drop out of the inner batch as they finish, so that a finished loop computes nothing.
  Batch inner = *this;
  LoopStates states(columns(operands.first(width)));
  while (!states.is_done()) {
    if (node.is_fallible) inner.keep(states.continue_where(states.soundness()));
    inner.compute(test, states.running);
    inner.keep(states.continue_where(inner.column(*operands.back())));
    inner.compute(step, states.running);
    states.running = inner.columns(next);
  }
  for (const Node* sibling : context_->outline.siblings(node))
    columns_[sibling] = states.finished[sibling->component];
}

void Batch::call(const Node& node) {
  const graph::Callee& callee = *node.callee;
  std::vector<Column> arguments;
  arguments.reserve(node.operands.size());
  for (const Handle& operand : node.operands)
    arguments.push_back(callee.parameters[arguments.size()].is_array
                            ? Column(points_.count, address_of(context_->arrays.at(operand.get())))
                            : column(*operand));
  const NativeCall run = native_call(callee);
  std::vector<Bits> given(arguments.size());
  std::vector<Bits> returned(callee.results.size());
  std::vector results(returned.size(), Column(points_.count));
  for (std::size_t i = 0; i < points_.count; ++i) {
    bool is_spoiled = false;
    for (std::size_t k = 0; k < given.size(); ++k) {
      given[k] = arguments[k][i].bits;
      is_spoiled |= arguments[k][i].is_spoiled;
    }
    if (!is_spoiled) run(given, returned);
    for (std::size_t k = 0; k < returned.size(); ++k) results[k][i] = {returned[k], is_spoiled};
  }
  for (const Node* sibling : context_->outline.siblings(node))
    columns_[sibling] = results[sibling->component];
}

void Batch::keep(std::span<const std::size_t> kept) {
  if (kept.size() == points_.count) return;
  points_.count = kept.size();
  for (int axis = 0; axis < points_.rank; ++axis) keep_only(points_.along[axis], kept);
  for (auto& [node, column] : columns_) keep_only(column, kept);
}

}  // namespace skel::reference
