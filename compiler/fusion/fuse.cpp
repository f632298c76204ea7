#include "compiler/fusion/fuse.hpp"

#include <map>

#include "compiler/fusion/axes.hpp"
#include "compiler/fusion/inline.hpp"
#include "compiler/fusion/stencils.hpp"

#include <utility>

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

Fused form_kernels(const Program& program, const Room& room, std::span<const int> shifted_reads,
                   symbolic::Algebra& algebra, symbolic::Facts& facts) {
  const Load limit{work_limit, array_limit, room.arguments, reduction_limit};
  const std::vector<Sink> sinks = choose_cuts(program, limit, shifted_reads, facts);
  Fused fused{form_groups(program, sinks, limit, room.is_gpu, facts)};
  const std::set<NodeId> stored = find_stored(program, sinks, fused.groups);
  for (const Group& group : fused.groups)
    fused.kernels.push_back(inline_group(program, group, stored, algebra, facts));
  form_chains(fused, program, room, algebra, facts);
  // A GPU's lanes must keep to the order of memory.
  for (std::size_t k = 0; k < fused.kernels.size() && !room.is_gpu; ++k)
    if (fused.kernels[k].form == Form::Map && fused.kernels[k].folds.empty())
      if (std::optional<Kernel> rows = inline_stack(program, fused.groups[k], stored, algebra, facts))
        fused.kernels[k] = std::move(*rows);
  return fused;
}

/// Forgets the shifted reads of what kernels other than chains make or read, and tells whether there were
/// any.
bool forget_lone_stages(const Fused& fused, const Program& program, std::vector<int>& shifted_reads) {
  bool has_lone_stage = false;
  for (const Kernel& kernel : fused.kernels) {
    if (kernel.form == Form::Chain) continue;
    for (const auto& arrays : {kernel.read_arrays(), kernel.written_arrays()})
      for (const NodeId array : arrays)
        if (!program[array].operands.empty())
          has_lone_stage |= std::exchange(shifted_reads[index_of(array)], 0) > 1;
  }
  return has_lone_stage;
}

}  // namespace

Fused fuse(const Program& program, const Room& room, symbolic::Algebra& algebra, symbolic::Facts& facts) {
  std::vector<int> shifted_reads = count_shifted_reads(program);
  Fused fused = form_kernels(program, room, shifted_reads, algebra, facts);
  // A node that was cut in order to stay on chip, but goes to memory, may be cheaper to compute again.
  if (forget_lone_stages(fused, program, shifted_reads))
    fused = form_kernels(program, room, shifted_reads, algebra, facts);
  for (Kernel& kernel : fused.kernels)
    if (kernel.form != Form::Chain) arrange_axes(kernel, algebra, facts);
  return fused;
}

}  // namespace skel::fusion
