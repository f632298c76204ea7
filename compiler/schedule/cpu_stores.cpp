#include "compiler/schedule/cpu_stores.hpp"

#include <set>

namespace skel::schedule {

Stores::Stores(Emitter& emitter, const Kernel& kernel) {
  const Context& context = emitter.context();
  std::set<NodeId> arrays;
  for (const fusion::Store& store : kernel.stores) arrays.insert(store.array);
  // A stack's stores interleave.
  if (arrays.size() < kernel.stores.size()) return;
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

}  // namespace skel::schedule
