#include "compiler/split/phasing.hpp"

#include "compiler/graph/backlog.hpp"
#include "compiler/split/nodes.hpp"

namespace skel::split {
namespace {

/// The steps that pending outputs still need once the kept steps of this phase are stored.
template <class Visit>
std::vector<bool> survivors(Steps& steps, const Demand& demand, const Visit& visit) {
  std::vector<bool> survives(steps.size());
  for (std::size_t position = steps.size(); position-- > 0;) {
    Step& step = steps[position];
    survives[position] = survives[position] || step.is_output;
    if (!survives[position] || step.is_stored()) continue;
    if (demand.reaches(position)) visit(step);
    if (demand.reaches(position) && step.is_kept) continue;
    for (const Handle& operand : step->operands) survives[operand->position] = true;
  }
  return survives;
}

/// As on one device, an array is stored once it would be computed a third time, or at once if it is dear.
bool keep_what_later_phases_repeat(Steps& steps, const Demand& demand) {
  bool has_changed = false;
  survivors(steps, demand, [&](Step& step) {
    const bool is_repeated = step.was_computed && step.does_work() && !step.would_blur_faults() &&
                             step.partition.kind != Partition::Kind::Copy && count_of(*step.node) > 1 &&
                             graph::is_modest(element_count(*step.node), steps.largest_source());
    if (step.is_kept || (!step.is_anchored() && !is_repeated)) return;
    step.is_kept = has_changed = true;
  });
  return has_changed;
}

}  // namespace

std::optional<Phase> next_phase(Steps& steps) {
  std::vector<std::size_t> targets;
  for (std::size_t position = 0; position < steps.size(); ++position)
    if (steps[position].is_output && !steps[position].is_stored()) targets.push_back(position);
  if (targets.empty()) return std::nullopt;
  // Each round either narrows the targets, or keeps one more step.
  while (true) {
    Demand demand(steps, targets);
    std::vector<bool> waits(steps.size());
    bool is_ready = true;
    targets.clear();
    for (std::size_t position = 0; position < steps.size(); ++position) {
      const Step& step = steps[position];
      if (!demand.reaches(position) || step.is_stored()) continue;
      waits[position] = std::ranges::any_of(step->operands, [&](const Handle& operand) {
        const Step& before = steps[operand];
        const bool is_late = before.is_cut && !(step.role == Role::Carried && steps.is_handed_on(before));
        return demand.reaches(operand->position) && !before.is_stored() &&
               (is_late || waits[operand->position]);
      });
      is_ready &= !waits[position];
      if (step.is_kept && !waits[position]) targets.push_back(position);
    }
    // Loans come last, and together.
    if (!is_ready) std::erase_if(targets, [&](std::size_t k) { return steps[k].role == Role::Lent; });
    if (is_ready && !keep_what_later_phases_repeat(steps, demand))
      return Phase{std::move(demand), std::move(targets)};
  }
}

void retire(Steps& steps, const Phase& phase) {
  const std::vector<bool> survives = survivors(steps, phase.demand, [](Step&) {});
  for (std::size_t position = 0; position < steps.size(); ++position) {
    steps[position].was_computed |= phase.demand.reaches(position);
    if (steps[position].is_stored() && !survives[position]) steps[position].parts = spent();
  }
}

}  // namespace skel::split
