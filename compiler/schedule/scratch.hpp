#pragma once

#include "compiler/schedule/monoid.hpp"

namespace skel::schedule {

// Device memory that lasts for the launches of one schedule.

ScratchId add_scratch(Schedule& schedule, Expr bytes);

/// Makes a schedule's first buffers hold `length` tuples like `example`, unless an earlier launch has.
void reserve_tuples(Schedule& schedule, const Tuple& example, Expr length);
/// Those buffers, as one launch uses them.
TupleArray reserved_tuples(Emitter& emitter, const Tuple& example, ir::Space space);
/// Both at once.
TupleArray scratch_tuples(Emitter& emitter, Schedule& schedule, const Tuple& example, ir::Space space,
                          Expr length);

}  // namespace skel::schedule
