#include "compiler/jit/assemble.hpp"

#include <algorithm>
#include <map>

#include "compiler/symbolic/formulas.hpp"

namespace skel::jit {
namespace {

using runtime::Slot;
using schedule::BufferName;

std::vector<Expr> host_expressions(const Scheduled& scheduled, std::span<const Expr> conditions) {
  std::vector<Expr> all(conditions.begin(), conditions.end());
  const auto add = [&](std::span<const Expr> more) { all.insert(all.end(), more.begin(), more.end()); };
  for (const NodeId id : scheduled.program.inputs) add(scheduled.program[id].shape);
  for (const NodeId id : scheduled.program.outputs) add(scheduled.program[id].shape);
  for (const fusion::Kernel& kernel : scheduled.fused.kernels)
    for (const NodeId array : kernel.written_arrays()) all.push_back(scheduled.program[array].bytes());
  for (const schedule::Schedule& placed : scheduled.schedules) {
    add(placed.scratch_bytes);
    for (const schedule::Launch& launch : placed.launches) {
      all.push_back(launch.groups);
      add(launch.values);
    }
  }
  return all;
}

/// Whether the kernel's one store may go to the memory of `array`: each element is read only where it is
/// written.
bool may_overwrite(const fusion::Kernel& kernel, const Program& program, NodeId array) {
  if (kernel.stores.size() != 1 || kernel.form != fusion::Form::Map) return false;
  const fusion::Store& store = kernel.stores.front();
  return size_of(program[array].type) == size_of(program[store.array].type) &&
         std::ranges::all_of(kernel.terms, [&](const fusion::Term& term) {
           if (term.kind == fusion::TermKind::Whole) return term.array != array;
           return term.kind != fusion::TermKind::Load || term.array != array || term.index == store.index;
         });
}

/// Whether a sort in several launches is done with `array` before it first uses the memory of its result.
bool is_spent_early(const fusion::Kernel& kernel, const schedule::Schedule& placed, NodeId array) {
  if (kernel.form != fusion::Form::Sort) return false;
  const auto uses = [](BufferName name) {
    return [name](const schedule::Launch& launch) { return std::ranges::count(launch.buffers, name) != 0; };
  };
  const auto first_with_result = std::ranges::find_if(placed.launches, uses(kernel.stores.front().array));
  return std::none_of(first_with_result, placed.launches.end(), uses(array));
}

class Assembler {
 public:
  Assembler(const Scheduled& scheduled, std::size_t parameter_count, std::span<const Expr> conditions)
      : scheduled_(scheduled),
        program_(scheduled.program),
        writer_(static_cast<std::uint32_t>(parameter_count), host_expressions(scheduled, conditions)) {
    plan_.formulas = writer_.formulas();
    for (const Expr condition : conditions) plan_.guards.push_back({writer_.value_of(condition)});
    for (const NodeId id : program_.inputs) plan_.inputs.push_back(declare(id));
    for (const NodeId id : program_.outputs) plan_.outputs.push_back(declare(id));
    for (std::size_t k = 0; k < scheduled.fused.kernels.size(); ++k)
      for (const NodeId array : scheduled.fused.kernels[k].read_arrays()) last_readers_[array] = k;
    for (std::size_t i = 0; i < program_.nodes.size(); ++i)
      if (const std::optional<NodeId> base = scatter_base(program_.nodes[i]))
        scatters_[*base] = static_cast<NodeId>(i);
  }

  runtime::Plan run(const ImageSource& image_of) {
    for (std::size_t k = 0; k < scheduled_.schedules.size(); ++k) {
      allocate_arrays(k);
      add_launches(scheduled_.schedules[k], image_of);
      std::erase_if(temporaries_, [&](NodeId id) {
        if (last_readers_[id] > k) return false;
        plan_.steps.emplace_back(runtime::Release{slots_.at(id)});
        return true;
      });
    }
    return std::move(plan_);
  }

 private:
  Slot new_slot() { return static_cast<Slot>(plan_.slot_count++); }

  runtime::ArraySpec declare(NodeId id) {
    slots_[id] = new_slot();
    runtime::ArraySpec spec{program_[id].type};
    for (const Expr extent : program_[id].shape) spec.extents.push_back(writer_.value_of(extent));
    return spec;
  }

  void allocate_arrays(std::size_t k) {
    const fusion::Kernel& kernel = scheduled_.fused.kernels[k];
    // Only the last kernel overwrites an input, so that no later allocation can fail with the input lost.
    std::vector<Slot> donors;
    if (k + 1 == scheduled_.schedules.size())
      for (const NodeId input : program_.inputs)
        if (may_overwrite(kernel, program_, input) || is_spent_early(kernel, scheduled_.schedules[k], input))
          donors.push_back(slots_.at(input));
    for (const NodeId written : kernel.written_arrays()) {
      const NodeId array = owner_of(written);
      if (!slots_.contains(array)) slots_[temporaries_.emplace_back(array)] = new_slot();
      const runtime::ValueId bytes = writer_.value_of(program_[written].bytes());
      plan_.steps.emplace_back(runtime::Allocate{slots_.at(array), bytes, donors});
    }
  }

  /// A scatter's base lies in the memory of its result.
  NodeId owner_of(NodeId array) const {
    for (auto next = scatters_.find(array); next != scatters_.end(); next = scatters_.find(array))
      array = next->second;
    return array;
  }

  void add_launches(const schedule::Schedule& placed, const ImageSource& image_of) {
    std::vector<Slot> scratch;
    for (const Expr bytes : placed.scratch_bytes)
      plan_.steps.emplace_back(runtime::Allocate{scratch.emplace_back(new_slot()), writer_.value_of(bytes)});
    for (const schedule::ScratchId id : placed.cleared)
      plan_.steps.emplace_back(runtime::Clear{scratch[index_of(id)]});
    for (const schedule::Launch& launch : placed.launches) {
      runtime::Launch step{append<runtime::KernelId>(plan_.kernels, image_of(launch.function)),
                           writer_.value_of(launch.groups)};
      for (const BufferName& name : launch.buffers) step.buffers.push_back(slot_of(name, scratch));
      for (const Expr value : launch.values) step.values.push_back(writer_.value_of(value));
      plan_.steps.emplace_back(std::move(step));
    }
    for (const Slot slot : scratch) plan_.steps.emplace_back(runtime::Release{slot});
  }

  Slot slot_of(const BufferName& name, std::span<const Slot> scratch) {
    if (const auto* array = std::get_if<NodeId>(&name)) return slots_.at(owner_of(*array));
    if (const auto* id = std::get_if<schedule::ScratchId>(&name)) return scratch[index_of(*id)];
    if (!tickets_) plan_.steps.emplace_back(runtime::BindTickets{tickets_.emplace(new_slot())});
    return *tickets_;
  }

  const Scheduled& scheduled_;
  const Program& program_;
  symbolic::FormulaWriter writer_;
  runtime::Plan plan_;
  std::map<NodeId, Slot> slots_;
  std::map<NodeId, std::size_t> last_readers_;
  /// By their bases.
  std::map<NodeId, NodeId> scatters_;
  /// Those that have memory now.
  std::vector<NodeId> temporaries_;
  std::optional<Slot> tickets_;
};

}  // namespace

runtime::Plan assemble(const Scheduled& scheduled, runtime::Backend backend, std::size_t parameter_count,
                       std::span<const Expr> conditions, const ImageSource& image_of) {
  runtime::Plan plan = Assembler(scheduled, parameter_count, conditions).run(image_of);
  plan.backend = backend;
  return plan;
}

}  // namespace skel::jit
