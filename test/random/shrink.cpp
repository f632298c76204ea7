#include "test/random/shrink.hpp"

#include "test/random/operations.hpp"

namespace skel::test {
namespace {

/// Each is one change away from `program`, the boldest first.
std::vector<Program> simplifications(const Program& program) {
  std::vector<Program> simpler;
  const auto copy = [&]() -> Program& { return simpler.emplace_back(program); };
  for (std::size_t i = 0; program.runs.size() > 1 && i < program.runs.size(); ++i) {
    std::vector<Sizes>& runs = copy().runs;
    runs.erase(runs.begin() + static_cast<std::ptrdiff_t>(i));
  }
  if (program.has_bad_indices) copy().has_bad_indices = false;
  for (std::size_t i = 0; i < program.steps.size(); ++i)
    if (program.steps[i].fate != Fate::Dropped) copy().steps[i].fate = Fate::Dropped;
  for (std::size_t i = 0; i < program.steps.size(); ++i)
    if (program.steps[i].is_distributed) copy().steps[i].is_distributed = false;
  for (std::size_t i = program.steps.size(); i-- > 0;) {
    const Step& step = program.steps[i];
    if (step.shortcut != Shortcut::None) continue;
    copy().steps[i].shortcut = Shortcut::FreshData;
    if (step.operation->role != Role::Source) copy().steps[i].shortcut = Shortcut::FirstOperand;
    if (step.is_reproducible) copy().steps[i].is_reproducible = false;
    if (step.depth > 1) copy().steps[i].depth = 1;
  }
  for (std::size_t i = 0; i < program.runs.size(); ++i)
    for (std::size_t axis = 0; axis < program.runs[i].extents.size(); ++axis)
      if (program.runs[i].extents[axis] > 1) copy().runs[i].extents[axis] /= 2;
  return simpler;
}

}  // namespace

Program shrink(Program failing, const std::function<bool(const Program&)>& fails) {
  // Each try may compile kernels.
  constexpr int most_tries = 150;
  std::vector<Program> candidates = simplifications(failing);
  // After a success, the changes that have just failed are tried last.
  std::size_t next = 0;
  std::size_t untried = candidates.size();
  for (int tries = 0; tries < most_tries && untried > 0; ++tries) {
    next %= candidates.size();
    if (fails(candidates[next])) {
      failing = candidates[next];
      candidates = simplifications(failing);
      untried = candidates.size();
    } else {
      ++next;
      --untried;
    }
  }
  return failing;
}

}  // namespace skel::test
