#include "compiler/codegen/groups/queries.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/ModRef.h>

#include "compiler/codegen/dialect.hpp"
#include "compiler/codegen/widen/widen.hpp"
#include "compiler/codegen/work_item.hpp"

namespace skel::codegen::groups {
namespace {

using namespace llvm;
using runtime::GroupPlace;
using runtime::GroupUse;

std::optional<QueryCall> query_of(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call ? as_query(*call) : std::nullopt;
}

bool is_local_pointer(const Value& value) {
  return value.getType()->isPointerTy() &&
         value.getType()->getPointerAddressSpace() == index_of(AddressSpace::Shared) && !value.use_empty();
}

/// Local ids and sizes are `i32`.
class Geometry {
 public:
  Geometry(IRBuilder<>& builder, const Layout& layout, Place place)
      : builder_(builder), layout_(layout), place_(place) {}

  Value* extent(unsigned dimension) const {
    if (layout_.runs_rows && dimension != layout_.dimension) return builder_.getInt32(1);
    if (!layout_.runs_rows && layout_.group) return builder_.getInt32((*layout_.group)[dimension]);
    return builder_.CreateTrunc(field(offsetof(GroupPlace, extents), dimension), builder_.getInt32Ty());
  }

  Value* vectors_along(unsigned dimension) const {
    if (dimension != layout_.dimension) return extent(dimension);
    return builder_.CreateUDiv(add(extent(dimension), builder_.getInt32(layout_.lanes - 1)),
                               builder_.getInt32(layout_.lanes));
  }

  /// Finds the lane's local id, and gives that of the vector's first lane along its dimension.
  Value* locate(Value* vector) {
    const auto is_single = [&](unsigned dimension) {
      return vectors_along(dimension) == builder_.getInt32(1);
    };
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
      if (all_of(seq(dimension + 1, 3U), is_single)) {
        local_id_[dimension] = is_single(dimension) ? builder_.getInt32(0) : vector;
        vector = builder_.getInt32(0);
      } else {
        local_id_[dimension] = builder_.CreateURem(vector, vectors_along(dimension));
        vector = builder_.CreateUDiv(vector, vectors_along(dimension));
      }
    }
    Value*& along = local_id_[layout_.dimension];
    Value* first = builder_.CreateMul(along, builder_.getInt32(layout_.lanes), "", true, true);
    along = layout_.lanes == 1 ? first : add(first, below(layout_.lanes, lane_number(builder_)));
    return first;
  }

  Value* answer(Query query, unsigned dimension) const {
    const bool is_alone = layout_.runs_rows;
    switch (query) {
      case Query::GlobalId: return global_id(dimension);
      case Query::LocalId: return is_alone ? builder_.getInt64(0) : extend(local_id_[dimension]);
      case Query::LocalSize: return is_alone ? builder_.getInt64(1) : extend(extent(dimension));
      case Query::GroupId:
        return is_alone ? builder_.CreateSub(global_id(dimension), answer(Query::GlobalOffset, dimension))
                        : field(offsetof(GroupPlace, group_id), dimension);
      case Query::NumGroups:
        return field(is_alone ? offsetof(GroupPlace, global_size) : offsetof(GroupPlace, group_count),
                     dimension);
      case Query::GlobalSize: return field(offsetof(GroupPlace, global_size), dimension);
      case Query::GlobalOffset: return field(offsetof(GroupPlace, offset), dimension);
      case Query::WorkDim: break;
    }
    return field(offsetof(GroupPlace, rank), 0);
  }

 private:
  Value* field(std::size_t offset, unsigned dimension) const {
    return place_[offset / sizeof(std::size_t) + dimension];
  }
  Value* add(Value* left, Value* right) const { return builder_.CreateAdd(left, right, "", true, true); }
  Value* extend(Value* value) const { return builder_.CreateZExt(value, builder_.getInt64Ty(), "", true); }

  /// A small id is an extended `int`, so converting it to one and back loses nothing.
  Value* global_id(unsigned dimension) const {
    Value* first = field(offsetof(GroupPlace, first), dimension);
    if (!layout_.has_small_ids) return builder_.CreateAdd(first, extend(local_id_[dimension]));
    return extend(add(builder_.CreateTrunc(first, builder_.getInt32Ty()), local_id_[dimension]));
  }

  IRBuilder<>& builder_;
  const Layout& layout_;
  Place place_;
  std::array<Value*, 3> local_id_{};
};

}  // namespace

bool is_barrier(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName() == StringRef(work_group_barrier);
}

CallInst* lane_number(IRBuilder<>& builder) {
  CallInst* call = call_external(builder, Twine(lane_function_prefix) + "i32", builder.getInt32Ty(), {},
                                 MemoryEffects::none());
  call->getCalledFunction()->setSpeculatable();
  return call;
}

GroupUse find_group_use(const Function& kernel) {
  if (any_of(instructions(kernel), is_barrier) || any_of(kernel.args(), is_local_pointer) ||
      any_of(kernel.getParent()->globals(), is_local_pointer))
    return GroupUse::Cooperation;
  const auto asks_for_group = [](const Instruction& instruction) {
    const std::optional<QueryCall> call = query_of(instruction);
    return call &&
           is_contained({Query::LocalId, Query::GroupId, Query::LocalSize, Query::NumGroups}, call->query);
  };
  return any_of(instructions(kernel), asks_for_group) ? GroupUse::Position : GroupUse::None;
}

Value* count_vectors(IRBuilder<>& builder, const Layout& layout, Place place) {
  const Geometry geometry(builder, layout, place);
  Value* count = geometry.vectors_along(0);
  for (const unsigned dimension : {1, 2}) count = builder.CreateMul(count, geometry.vectors_along(dimension));
  return count;
}

void answer_queries(IRBuilder<>& builder, const Layout& layout, Place place, Value* vector) {
  Geometry geometry(builder, layout, place);
  geometry.locate(vector);
  for (Instruction& instruction :
       make_early_inc_range(instructions(*builder.GetInsertBlock()->getParent()))) {
    const std::optional<QueryCall> call = query_of(instruction);
    if (!call) continue;
    instruction.replaceAllUsesWith(
        builder.CreateTrunc(geometry.answer(call->query, call->dimension), instruction.getType()));
    instruction.eraseFromParent();
  }
}

Value* count_remaining(IRBuilder<>& builder, const Layout& layout, Place place, Value* vector) {
  Geometry geometry(builder, layout, place);
  Value* extent = geometry.extent(layout.dimension);
  const auto* known = dyn_cast<ConstantInt>(extent);
  if (known && known->getZExtValue() % layout.lanes == 0) return nullptr;
  return builder.CreateSub(extent, geometry.locate(vector));
}

}  // namespace skel::codegen::groups
