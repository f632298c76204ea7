#include "compiler/fusion/fuse.hpp"

#include <map>

#include "compiler/fusion/axes.hpp"
#include "compiler/fusion/inline.hpp"

namespace skel::fusion {
namespace {

/// Beyond these, compiling is slow, and a kernel has more streams of memory than a processor follows.
constexpr int work_limit = 4000;
constexpr int array_limit = 96;
/// Their accumulators must fit in a GPU's shared memory.
constexpr int reduction_limit = 8;

/// A sink that only its own kernel reads stays in registers.
std::set<NodeId> find_stored(const Program& program, std::span<const Sink> sinks,
                             std::span<const Group> groups) {
  std::map<NodeId, const Group*> homes;
  for (const Group& group : groups) {
    for (const Group::Member& member : group.body) homes[member.node] = &group;
    for (const NodeId id : group.epilogue) homes[id] = &group;
  }
  std::set<NodeId> stored(program.outputs.begin(), program.outputs.end());
  for (const Sink& sink : sinks)
    for (const Dependence& dependence : sink.dependences)
      if (homes[dependence.source] != homes[sink.node]) stored.insert(dependence.source);
  return stored;
}

}  // namespace

Fused fuse(const Program& program, int argument_limit, symbolic::Algebra& algebra, symbolic::Facts& facts) {
  const Load limit{work_limit, array_limit, argument_limit, reduction_limit};
  const std::vector<Sink> sinks = choose_cuts(program, limit, facts);
  Fused fused{form_groups(program, sinks, limit, facts)};
  const std::set<NodeId> stored = find_stored(program, sinks, fused.groups);
  for (const Group& group : fused.groups)
    arrange_axes(fused.kernels.emplace_back(inline_group(program, group, stored, algebra, facts)), algebra,
                 facts);
  return fused;
}

}  // namespace skel::fusion
