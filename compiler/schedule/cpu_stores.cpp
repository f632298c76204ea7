#include "compiler/schedule/cpu_stores.hpp"

#include <algorithm>
#include <set>

namespace skel::schedule {

Expr line_skew(Emitter& emitter, ir::MemoryId output) {
  const Value address =
      emitter.emit({.opcode = ir::Opcode::Address, .type = ScalarType::U64, .memory = output});
  return emitter.bind(
      convert(ScalarType::I64, address % cache_line / size_of(emitter.function()[output].type)));
}

void expect_boundary(Emitter& emitter, ir::MemoryId output, Expr skew, Expr index) {
  const int line = cache_line / size_of(emitter.function()[output].type);
  const int unit = std::max(emitter.group_size(), line);
  const Value excess = emitter.lower(skew + index) & (unit - 1);
  emitter.when(not_equal(excess, 0), [&] {
    for (int element = 0; element < unit; element += line)
      prefetch(emitter, output, index - emitter.bind(excess) + element);
  });
}

bool is_stored_in_order(const Kernel& kernel, symbolic::Algebra& algebra) {
  const Expr flat = flat_position(kernel, algebra);
  return !kernel.stores.empty() &&
         std::ranges::count(kernel.stores, flat, &fusion::Store::index) == std::ssize(kernel.stores);
}

Stores::Stores(Emitter& emitter, const Kernel& kernel) : emitter_(&emitter) {
  const Context& context = emitter.context();
  std::set<NodeId> arrays;
  for (const fusion::Store& store : kernel.stores) arrays.insert(store.array);
  if (arrays.empty()) return;
  for (const fusion::Term& term : kernel.terms)
    if (term.kind == fusion::TermKind::Load) arrays.insert(term.array);
  Expr traffic = 0;
  const Expr points = product(kernel.extents());
  for (const NodeId array : arrays)
    traffic += min(context.program[array].size(), points) * size_of(context.program[array].type);
  if (!context.aligns_together(kernel.stores.size())) return;
  if (!context.facts.holds(less(context.target.cache_bytes, traffic))) return;
  skew_ = line_skew(emitter, emitter.output(kernel.stores.front().array));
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
  if (skew_) schedule::expect_boundary(*emitter_, emitter_->output(array), *skew_, index);
}

}  // namespace skel::schedule
