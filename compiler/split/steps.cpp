#include "compiler/split/steps.hpp"

#include "compiler/graph/backlog.hpp"
#include "compiler/split/nodes.hpp"
#include "compiler/split/placement.hpp"

namespace skel::split {

using graph::Kind;

bool Step::is_anchored() const {
  return role != Role::Plain || (node->kind == Kind::Reduce && (!node->is_serial || node->is_sequential)) ||
         node->kind == Kind::Scan || node->kind == Kind::Sort || node->kind == Kind::Scatter;
}

bool Step::does_work() const {
  return !node->operands.empty() && node->kind != Kind::View && node->kind != Kind::Reshape &&
         node->free_scopes == 0;
}

bool Steps::is_handed_on(const Step& step) const {
  return step.role == Role::Partial && !step.is_fallible &&
         count_of(*step.node) * size_of(step->type) <= static_cast<double>(chunk_bytes_);
}

Step& Steps::add(const Handle& node) {
  if (node->position < size() && steps_[node->position].node.get() == node.get()) return (*this)[node];
  Step step{.node = node, .is_fallible = node->kind == Kind::Check, .parts = std::move(node->parts)};
  for (const Handle& operand : node->operands) {
    const Step& before = add(operand);
    step.is_fallible |= before.is_fallible;
    if (!before.is_anchored()) step.work = std::max(step.work, before.work);
  }
  if (step.does_work())
    step.work = std::max({step.work, count_of(*node), node->reduced != 0 ? count_of(*node->operands[0]) : 0});
  if (step.is_stored()) step.is_fallible = step.parts->is_fallible;
  largest_source_ = std::max(largest_source_, source_size(*node));
  place(step, *this);
  node->position = static_cast<std::uint32_t>(size());
  return steps_.emplace_back(std::move(step));
}

const Partition& Steps::settle(Step& step) const {
  if (step.partition.kind == Partition::Kind::Open)
    step.partition = Partition::usual(step->shape, strengths_);
  // Those that are lent may leave some of it out.
  if (const Partition& blocks = step.partition;
      blocks.kind == Partition::Kind::Block && blocks.bounds.back() > step->shape[blocks.axis].hint())
    throw CompileError("internal error: an array's blocks reach beyond it");
  return step.partition;
}

}  // namespace skel::split
