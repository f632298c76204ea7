#include "compiler/schedule/splitting.hpp"

#include <fmt/core.h>

#include "compiler/schedule/scratch.hpp"

namespace skel::schedule {

Splitting::Splitting(const Kernel& kernel, Expr tile_width, Expr shortest, Expr step, Expr most)
    : kept_extents(kernel.extents(false)),
      reduced_extents(kernel.extents(true)),
      outputs(product(kept_extents)),
      length(product(reduced_extents)),
      tile(tile_width),
      tiles(ceil_div(outputs, tile)),
      split_length(ceil_div(max(ceil_div(length, max(most, 1)), shortest), step) * step),
      splits(max(ceil_div(length, split_length), 1)) {}

ReductionGroup::ReductionGroup(Emitter& group_emitter, const Kernel& group_kernel, const Splitting& shares,
                               bool is_split)
    : emitter(group_emitter),
      kernel(group_kernel),
      splitting(shares),
      monoid(emitter, kernel),
      is_split_(is_split),
      tile_(is_split ? emitter.bind(emitter.lower(emitter.group() % splitting.tiles)) : emitter.group()),
      split_(is_split ? emitter.bind(emitter.lower(emitter.group() / splitting.tiles)) : 0) {
  const bool is_whole = splitting.tiles == 1;
  first_output = is_whole ? 0 : tile_ * splitting.tile;
  end_output =
      is_whole ? splitting.outputs : emitter.lesser(first_output + splitting.tile, splitting.outputs);
  begin = split_ * splitting.split_length;
  end = is_split ? emitter.lesser(begin + splitting.split_length, splitting.length) : splitting.length;
}

TupleArray ReductionGroup::parts() const {
  return reserved_tuples(emitter, monoid.identity(), ir::Space::Exchange);
}

void ReductionGroup::deliver(Expr output, const Tuple& part) const {
  if (is_split_)
    parts().set(part, split_ * splitting.outputs + output);
  else
    complete(output, part);
}

void ReductionGroup::complete(Expr output, const Tuple& part) const {
  monoid.store_results(part, unflatten(output, splitting.kept_extents));
}

Tuple ReductionGroup::gather(Expr output, Expr first, Expr step) const {
  const TupleArray total = TupleArray::variable(emitter, monoid.empty_total());
  emitter.count(first, splitting.splits, step, [&](Expr split) {
    total.set(monoid.accumulate(total.get(), parts().get(split * splitting.outputs + output)));
  });
  return monoid.settle(total.get());
}

Value ReductionGroup::is_last() const {
  const ir::MemoryId tickets = emitter.buffer(Tickets{}, ir::Space::Exchange, ScalarType::U32);
  const ir::MemoryId waiting = emitter.shared(ScalarType::U32, 1);
  emitter.barrier();
  emitter.when(emitter.below(emitter.lane(), 1), [&] {
    const Value others = emitter.scalar(ScalarType::U32, splitting.splits - 1);
    emitter.write(waiting, 0, others);
    // With one split there may be more tiles than tickets.
    emitter.when(not_equal(others, 0), [&] {
      const Value ticket = emitter.emit({.opcode = ir::Opcode::TakeTicket,
                                         .type = ScalarType::U32,
                                         .memory = tickets,
                                         .operands = {emitter.lower(tile_).id()}});
      emitter.write(waiting, 0, others - ticket);
      emitter.when(equal(ticket, others), [&] { emitter.write(tickets, tile_, ticket.like(0)); });
    });
  });
  emitter.barrier();
  return equal(emitter.read(waiting, 0), 0);
}

void for_each_lane_output(const ReductionGroup& group, const std::function<void(Expr)>& body) {
  Emitter& emitter = group.emitter;
  emitter.count(group.first_output, group.end_output, emitter.group_size(), [&](Expr first) {
    emitter.when(emitter.below(first + emitter.lane(), group.end_output),
                 [&] { body(first + emitter.lane()); });
  });
}

void merge_by_lane(const ReductionGroup& group) {
  for_each_lane_output(group, [&](Expr output) { group.complete(output, group.gather(output, 0, 1)); });
}

Schedule schedule_reduction(const Kernel& kernel, const Context& context, const Splitting& splitting,
                            const ReductionStrategy& strategy) {
  const bool is_split = !context.facts.holds(equal(splitting.splits, 1));
  const bool merges_apart = context.target.backend == runtime::Backend::OpenCl;
  Schedule schedule{strategy.description};

  Emitter emitter(context, strategy.group_size);
  const ReductionGroup group(emitter, kernel, splitting, is_split);
  strategy.reduce(group);
  if (is_split) {
    reserve_tuples(schedule, group.monoid.identity(), splitting.splits * splitting.outputs);
    schedule.description += fmt::format("; {} partial results each, merged by {}", splitting.splits.hint(),
                                        merges_apart ? "a second launch" : "the last group to finish");
    if (!merges_apart) emitter.when(group.is_last(), [&] { strategy.merge(group); });
  }
  schedule.launches.push_back(
      emitter.launch(is_split ? splitting.tiles * splitting.splits : splitting.tiles));

  if (is_split && merges_apart) {
    Emitter second(context, strategy.group_size);
    strategy.merge(ReductionGroup(second, kernel, splitting, false));
    schedule.launches.push_back(second.launch(splitting.tiles));
  }
  return schedule;
}

}  // namespace skel::schedule
