#include "compiler/split/demand.hpp"

#include "compiler/graph/backlog.hpp"
#include "compiler/split/nodes.hpp"
#include "compiler/split/reads.hpp"

namespace skel::split {
namespace {

/// Two boxes become their hull if it is at most this much larger than they are.
constexpr double merging_waste = 1.125;
/// A step is computed once and shared, rather than this many times over.
constexpr double most_repeats = 1.5;
/// Less work than this is quicker to repeat than to wait for.
constexpr double notable_work = 1 << 18;
constexpr std::size_t most_boxes = 8;

}  // namespace

Demand::Demand(Steps& steps, std::span<const std::size_t> targets)
    : members_(steps.members()), boxes_(steps.size() * members_), is_reached_(steps.size()) {
  for (const std::size_t target : targets) is_reached_[target] = true;
  for (std::size_t position = steps.size(); position-- > 0;) {
    Step& step = steps[position];
    if (!is_reached_[position] || step.is_stored()) continue;
    step.is_cut = step.is_cut || should_cut(steps, step);
    step.is_kept |= step.is_cut;
    for (std::size_t member = 0; member < members_; ++member) {
      std::vector<Box>& boxes = boxes_[position * members_ + member];
      if (step.is_kept || (step.is_anchored() && !boxes.empty())) {
        if (step.is_cut || step.is_anchored()) boxes.clear();
        if (const std::optional<Box> own = steps.settle(step).held(step->shape, member))
          ask(step, member, *own);
      }
      for (const Box& box : boxes)
        for (std::size_t k = 0; k < step->operands.size(); ++k)
          if (const std::optional<Box> read = box_read(step, k, member, box))
            ask(steps[step->operands[k]], member, *read);
    }
  }
}

void Demand::ask(const Step& step, std::size_t member, Box box) {
  is_reached_[step->position] = true;
  std::vector<Box>& boxes = boxes_[step->position * members_ + member];
  const auto is_near = [&](const Box& other) {
    // What depends on a variable cannot be sliced.
    if (step->free_scopes != 0) return other == box;
    return (other | box).volume() <= merging_waste * (other.volume() + box.volume());
  };
  for (auto near = std::ranges::find_if(boxes, is_near); near != boxes.end();
       near = std::ranges::find_if(boxes, is_near)) {
    box = box | *near;
    boxes.erase(near);
  }
  boxes.push_back(box);
}

bool Demand::should_cut(const Steps& steps, const Step& step) const {
  if (step->free_scopes != 0) return false;
  double volume = 0;
  bool is_scattered = false;
  for (std::size_t member = 0; member < members_; ++member) {
    is_scattered |= of(step->position, member).size() > most_boxes;
    for (const Box& box : of(step->position, member)) {
      volume += box.volume();
      if (!step.is_anchored()) {
        if (!can_compute(step, box)) return true;
      } else if (const std::optional<Box> own = step.partition.owned(step->shape, member);
                 !own || !own->contains(box)) {
        return true;
      }
    }
  }
  if (step.is_anchored() || !step.does_work() || step.would_blur_faults() ||
      !graph::is_modest(element_count(*step.node), steps.largest_source()))
    return false;
  const double repeats = volume / count_of(*step.node);
  return is_scattered ||
         (repeats > most_repeats && step.bulk > 0 && (repeats - 1) * step.work >= notable_work);
}

}  // namespace skel::split
