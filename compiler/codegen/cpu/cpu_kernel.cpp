#include "compiler/codegen/cpu/cpu_kernel.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <bit>

#include "compiler/codegen/cpu/processor.hpp"
#include "compiler/codegen/groups/barriers.hpp"
#include "compiler/codegen/groups/indices.hpp"
#include "compiler/codegen/groups/interior.hpp"
#include "compiler/codegen/groups/signature.hpp"
#include "compiler/codegen/lower_atomic.hpp"
#include "compiler/codegen/passes.hpp"
#include "compiler/codegen/widen/prepare.hpp"
#include "compiler/codegen/widen/widen.hpp"
#include "compiler/codegen/work_item.hpp"
#include "compiler/codegen/workspace.hpp"

namespace skel::codegen {
namespace {

using namespace llvm;
using groups::Layout;
using runtime::Extents3;
using runtime::GroupCode;
using runtime::GroupUse;

// Unrolling turns small private arrays into registers. `Combine` would hide consecutive lanes.
constexpr std::array on_work_item{Pass::Promote,        Pass::MergeDuplicates, Pass::SimplifyBranches,
                                  Pass::HoistFromLoops, Pass::Unroll,          Pass::SimplifyBranches,
                                  Pass::Promote};
constexpr std::array on_parts{Pass::MergeDuplicates, Pass::SimplifyBranches};
constexpr std::array on_vector{Pass::MergeDuplicates, Pass::SimplifyBranches};
constexpr std::array on_group{Pass::Promote,          Pass::MergeDuplicates, Pass::Combine,
                              Pass::SimplifyBranches, Pass::HoistFromLoops,  Pass::SimplifyBranches,
                              Pass::MergeDuplicates};

/// Full vectors of this many lanes beat wider ones that are masked.
constexpr unsigned fewest_lanes_to_avoid_masks = 8;

SmallVector<const BasicBlock*> blocks_in_cycles(const Function& function) {
  SmallVector<const BasicBlock*> blocks;
  for (auto component = scc_begin(&function); !component.isAtEnd(); ++component)
    if (component.hasCycle()) append_range(blocks, *component);
  return blocks;
}

/// Whether it may spin on a lock. In lockstep, the lane that holds it would wait for those that want it.
bool may_spin(const Function& kernel) {
  const auto takes_lock = [](const Instruction& instruction) {
    if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
      return isa<Constant>(swap->getCompareOperand());
    const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
    return update && update->getOperation() == AtomicRMWInst::Xchg && isa<Constant>(update->getValOperand());
  };
  return any_of(blocks_in_cycles(kernel),
                [&](const BasicBlock* block) { return any_of(*block, takes_lock); });
}

/// Whether the user's own vectors fill the registers.
bool has_wide_arithmetic(const Function& kernel) {
  return any_of(instructions(kernel), [](const Instruction& instruction) {
    const auto* type = dyn_cast<FixedVectorType>(instruction.getType());
    return type && isa<BinaryOperator, CallInst>(instruction) && type->getNumElements() >= 8;
  });
}

Layout choose_layout(const Function& kernel, GroupUse use, const runtime::Target& target,
                     const std::optional<Extents3>& group) {
  Layout layout{.runs_rows = use == GroupUse::None, .has_small_ids = group.has_value()};
  layout.lanes = may_spin(kernel) || has_wide_arithmetic(kernel) ? 1 : target.vector_bytes / sizeof(float);
  if (!group) return layout;
  const auto* open = find(*group, 0);
  layout.runs_rows |= open != group->end();
  layout.dimension = open != group->end() ? open - group->begin() : runtime::vector_dimension(*group);
  if (layout.runs_rows) return layout;

  layout.group = group;
  const std::size_t extent = (*group)[layout.dimension];
  const std::size_t dividing = std::size_t{1} << std::countr_zero(extent);
  layout.lanes = std::min<std::size_t>(
      layout.lanes, dividing >= fewest_lanes_to_avoid_masks ? dividing : std::bit_ceil(extent));
  return layout;
}

/// Makes use of what holds on the CPU, and gives up what does not.
void adapt_accesses(Function& function) {
  const DataLayout& layout = function.getDataLayout();
  // One thread runs a whole group.
  const auto is_local = [](const auto* access) {
    return access && access->getPointerAddressSpace() == index_of(AddressSpace::Shared);
  };
  const auto adapt = [&](auto* access) {
    if (!access) return;
    if (is_local(access)) access->setVolatile(false);
    // Users' own host memory is often aligned only for its numbers.
    Type* type = getLoadStoreType(access);
    if (type->isVectorTy())
      access->setAlignment(std::min(access->getAlign(), layout.getABITypeAlign(type->getScalarType())));
  };
  for (Instruction& instruction : instructions(function)) {
    adapt(dyn_cast<LoadInst>(&instruction));
    adapt(dyn_cast<StoreInst>(&instruction));
    if (auto* update = dyn_cast<AtomicRMWInst>(&instruction); is_local(update))
      update->setSyncScopeID(SyncScope::SingleThread);
    // Each copy of a barrier would be another region.
    if (groups::is_barrier(instruction)) cast<CallInst>(instruction).setCannotDuplicate();
  }
}

/// Turns the kernel into the entry, and fills in what the runtime must know of that.
void transform(Function& kernel, const runtime::KernelSignature& signature, const Layout& layout,
               const TargetMachine& machine, GroupCode& code) {
  const groups::Body body = groups::make_body(kernel);
  Function& function = *body.function;
  IRBuilder<> builder(function.getEntryBlock().getTerminator());
  groups::answer_queries(builder, layout, body.place, body.vector);
  adapt_accesses(function);
  run_passes(function, on_work_item, &machine);
  code.local_bytes = body.local_bytes;
  code.has_loops = !blocks_in_cycles(function).empty();
  code.instructions = function.getInstructionCount();

  if (layout.lanes > 1) {
    prepare_for_widening(function);
    run_passes(function, on_parts, &machine);
    if (layout.has_small_ids) code.largest_buffer_bytes = groups::mark_small_indices(function);
    builder.SetInsertPointPastAllocas(&function);
    groups::guard_lanes(function, groups::count_remaining(builder, layout, body.place, body.vector),
                        layout.lanes, none_of(instructions(function), groups::is_barrier));
    widen(function, layout.lanes);
    verify(function, "widening");
    run_passes(function, on_vector, &machine);
  }
  relax_single_thread_atomics(function);

  const groups::PrivateMemory memory =
      groups::loop_over_vectors(function, *body.vector, *body.private_memory);
  code.shared_private_bytes = memory.shared_bytes;
  code.private_bytes_per_vector = memory.bytes_per_vector;
  Function& entry = groups::make_entry(body, layout, signature);
  verify(entry, "splitting at barriers");
  run_passes(entry, on_group, &machine);
  if (layout.lanes > 1) legalize_vectors(entry, machine.getTargetTransformInfo(entry));
}

}  // namespace

std::string compile_cpu_kernel(const runtime::PortableKernel& kernel, const runtime::Target& target,
                               const std::optional<Extents3>& group) {
  const Workspace workspace(kernel.signature.name);
  Module& module = workspace.module();
  Machine machine(choose_processor(target));
  machine.configure(module);
  Function& function = import_work_item(module, kernel.bitcode);

  const GroupUse use = groups::find_group_use(function);
  const Layout layout = choose_layout(function, use, target, group);
  GroupCode code{
      .use = use, .runs_rows = layout.runs_rows, .dimension = layout.dimension, .lanes = layout.lanes};
  std::string object;
  if (!layout.runs_rows || use != GroupUse::Cooperation) {
    transform(function, kernel.signature, layout, machine.get(), code);
    object = machine.emit(module, CodeForm::Loadable);
    workspace.check();
  }
  const auto header = std::bit_cast<std::array<char, sizeof code>>(code);
  return std::string(header.begin(), header.end()) + object;
}

}  // namespace skel::codegen
