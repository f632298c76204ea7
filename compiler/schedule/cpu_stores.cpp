#include "compiler/schedule/cpu_stores.hpp"

#include <algorithm>
#include <set>

namespace skel::schedule {

bool is_stored_in_order(const Kernel& kernel, symbolic::Algebra& algebra) {
  Coordinates variables;
  for (int axis = 0; axis < std::ssize(kernel.axes); ++axis) variables.push_back(algebra.variable(axis));
  const Expr flat = flatten(variables, kernel.extents());
  return !kernel.stores.empty() &&
         std::ranges::count(kernel.stores, flat, &fusion::Store::index) == std::ssize(kernel.stores);
}

Stores::Stores(Emitter& emitter, const Kernel& kernel) : emitter_(&emitter) {
  const Context& context = emitter.context();
  std::set<NodeId> arrays;
  for (const fusion::Store& store : kernel.stores) arrays.insert(store.array);
  // A stack's stores interleave.
  if (arrays.empty() || arrays.size() < kernel.stores.size()) return;
  for (const fusion::Term& term : kernel.terms)
    if (term.kind == fusion::TermKind::Load) arrays.insert(term.array);
  Expr traffic = 0;
  const Expr points = product(kernel.extents());
  for (const NodeId array : arrays)
    traffic += min(context.program[array].size(), points) * size_of(context.program[array].type);
  // Only one output that is aligned in its own way can be followed.
  if (context.has_foreign_output && kernel.stores.size() > 1) return;
  if (!context.facts.holds(less(context.target.cache_bytes, traffic))) return;
  const ir::MemoryId output = emitter.output(kernel.stores.front().array);
  const Value address =
      emitter.emit({.opcode = ir::Opcode::Address, .type = ScalarType::U64, .memory = output});
  skew_ =
      emitter.bind(convert(ScalarType::I64, address % cache_line / size_of(emitter.function()[output].type)));
}

void Stores::copy(ir::MemoryId buffer, Expr from, NodeId array, Expr to, Expr count) const {
  Emitter& emitter = *emitter_;
  const ir::MemoryId output = emitter.output(array);
  const auto move = [&](Expr position, ir::Hint hint = ir::Hint::None) {
    emitter.write(output, to + position, emitter.read(buffer, from + position), hint);
  };
  if (!skew_) return for_each_lane(emitter, 0, count, move);
  // A line that is streamed in part is very slow to write.
  const int lanes = emitter.group_size();
  const int unit = std::max(lanes, cache_line / size_of(emitter.function()[output].type));
  const Expr head = emitter.bind(min(emitter.lower(count), emitter.lower(0 - *skew_ - to) & (unit - 1)));
  const Expr tail = emitter.bind(emitter.lower(head) + (emitter.lower(count - head) & -unit));
  const auto move_some = [&](Expr begin, Expr end) {
    emitter.count(begin, end, lanes, [&](Expr first) {
      emitter.when(emitter.below(first + emitter.lane(), end), [&] { move(first + emitter.lane()); });
    });
  };
  move_some(0, head);
  emitter.count(head, tail, lanes, [&](Expr first) { move(first + emitter.lane(), ir::Hint::Streaming); });
  move_some(tail, count);
}

void Stores::expect_boundary(NodeId array, Expr index) const {
  if (!skew_) return;
  const ir::MemoryId output = emitter_->output(array);
  const int line = cache_line / size_of(emitter_->function()[output].type);
  emitter_->when(not_equal(emitter_->lower(*skew_ + index) & (line - 1), 0),
                 [&] { prefetch(*emitter_, output, index); });
}

}  // namespace skel::schedule
