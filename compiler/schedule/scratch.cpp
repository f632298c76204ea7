#include "compiler/schedule/scratch.hpp"

namespace skel::schedule {

ScratchId add_scratch(Schedule& schedule, Expr bytes) {
  return append<ScratchId>(schedule.scratch_bytes, bytes);
}

void reserve_tuples(Schedule& schedule, const Tuple& example, Expr length) {
  for (std::size_t k = schedule.scratch_bytes.size(); k < example.size(); ++k)
    add_scratch(schedule, length * size_of(example[k].type()));
}

TupleArray reserved_tuples(Emitter& emitter, const Tuple& example, ir::Space space) {
  std::vector<ir::MemoryId> memories;
  for (const Value value : example)
    memories.push_back(emitter.buffer(static_cast<ScratchId>(memories.size()), space, value.type()));
  return {emitter, std::move(memories)};
}

TupleArray scratch_tuples(Emitter& emitter, Schedule& schedule, const Tuple& example, ir::Space space,
                          Expr length) {
  reserve_tuples(schedule, example, length);
  return reserved_tuples(emitter, example, space);
}

}  // namespace skel::schedule
