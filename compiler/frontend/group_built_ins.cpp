#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/ModRef.h>

#include <bit>

#include "compiler/codegen/work_item.hpp"
#include "compiler/frontend/built_in.hpp"
#include "compiler/frontend/conversions.hpp"

// The built-in functions that concern work-items and memory.
namespace skel::frontend {
namespace {

using codegen::IrBuilder;
using codegen::Query;
using llvm::Value;

constexpr int dimensions = 3;

/// Beyond the last dimension, a size is 1 and anything else 0.
Value* ask(IrBuilder& builder, Query query, Value* dimension) {
  const bool is_size = query == Query::GlobalSize || query == Query::LocalSize || query == Query::NumGroups;
  Value* answer = builder.getInt64(is_size ? 1 : 0);
  for (int i = 0; i < dimensions; ++i) {
    Value* own = codegen::call_query(builder, {query, i});
    answer = builder.CreateSelect(builder.CreateICmpEQ(dimension, builder.getInt32(i)), own, answer);
  }
  return answer;
}

Value* barrier(IrBuilder& builder) {
  return codegen::convergent(codegen::call_external(builder, codegen::work_group_barrier, builder.getVoidTy(),
                                                    {}, llvm::MemoryEffects::unknown()));
}

/// The work-items share the elements. Waiting for the event is a barrier.
Value* copy_in_group(IrBuilder& builder, const BuiltIn& call) {
  Value* position = builder.getInt64(0);
  Value* group_size = builder.getInt64(1);
  for (int i = 0; i < dimensions; ++i) {
    position = builder.CreateAdd(
        position, builder.CreateMul(codegen::call_query(builder, {Query::LocalId, i}), group_size));
    group_size = builder.CreateMul(group_size, codegen::call_query(builder, {Query::LocalSize, i}));
  }
  llvm::BasicBlock* start = builder.GetInsertBlock();
  llvm::BasicBlock* done = codegen::block_after(builder, "copied");
  llvm::BasicBlock* body = codegen::block_after(builder, "copy");
  Value* count = call.arguments[2];
  builder.CreateCondBr(builder.CreateICmpULT(position, count), body, done);

  builder.SetInsertPoint(body);
  llvm::PHINode* index = builder.CreatePHI(position->getType(), 2);
  llvm::Type* element = codegen::memory_type(builder.getContext(), call.type);
  if (call.length > 1) element = llvm::FixedVectorType::get(element, std::bit_ceil(call.length));
  const auto address = [&](Value* base) {
    const bool is_global =
        base->getType()->getPointerAddressSpace() == index_of(codegen::AddressSpace::Global);
    const bool is_strided = is_global && call.name.contains("strided");
    return builder.CreateGEP(element, base, is_strided ? builder.CreateMul(index, call.arguments[3]) : index);
  };
  Value* value = builder.CreateLoad(element, address(call.arguments[1]));
  builder.CreateStore(value, address(call.arguments[0]));
  Value* next = builder.CreateAdd(index, group_size);
  index->addIncoming(position, start);
  index->addIncoming(next, body);
  builder.CreateCondBr(builder.CreateICmpULT(next, count), body, done);
  builder.SetInsertPoint(done);
  return call.arguments.back();
}

Value* atomic(IrBuilder& builder, const BuiltIn& call) {
  using Kind = llvm::AtomicRMWInst;
  constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;
  const llvm::StringRef name = call.name.rsplit('_').second;
  Value* address = call.arguments[0];
  if (name == "cmpxchg")
    return builder.CreateExtractValue(
        builder.CreateAtomicCmpXchg(address, call.arguments[1], call.arguments[2], {}, relaxed, relaxed), 0);
  const Kind::BinOp kind = llvm::StringSwitch<Kind::BinOp>(name)
                               .Cases("add", "inc", Kind::Add)
                               .Cases("sub", "dec", Kind::Sub)
                               .Case("min", is_signed(call.type) ? Kind::Min : Kind::UMin)
                               .Case("max", is_signed(call.type) ? Kind::Max : Kind::UMax)
                               .Case("and", Kind::And)
                               .Case("or", Kind::Or)
                               .Case("xor", Kind::Xor)
                               .Default(Kind::Xchg);
  llvm::Type* word = builder.getIntNTy(8 * size_of(call.type));
  Value* operand = call.arguments.size() > 1 ? builder.CreateBitCast(call.arguments[1], word)
                                             : llvm::ConstantInt::get(word, 1);
  return builder.CreateBitCast(builder.CreateAtomicRMW(kind, address, operand, {}, relaxed), call.result);
}

/// `vloadN` and `vstoreN`, and their forms for halves. Only elements are known to be aligned.
Value* access_vector(IrBuilder& builder, const BuiltIn& call) {
  const bool is_load = call.name.starts_with("vload");
  const bool is_half = call.name.contains("half");
  llvm::Type* type = is_load ? call.result : call.arguments[0]->getType();
  llvm::Type* element = is_half ? builder.getInt16Ty() : type->getScalarType();
  const unsigned length = length_of(type);
  const unsigned stride = call.name.contains("a_half") ? std::bit_ceil(length) : length;
  Value* offset = builder.CreateMul(call.arguments[is_load ? 0 : 1], builder.getInt64(stride));
  Value* first = builder.CreateGEP(element, call.arguments.back(), offset);
  const auto address = [&](unsigned i) { return builder.CreateConstGEP1_64(element, first, i); };
  if (is_load)
    return from_elements(builder, type, [&](unsigned i) {
      Value* value = builder.CreateLoad(element, address(i));
      return is_half ? codegen::half_to_float(builder, value) : value;
    });
  for (unsigned i = 0; i < length; ++i) {
    Value* value = element_of(builder, call.arguments[0], i);
    if (is_half) value = to_half(builder, value, rounding_of(call.name));
    builder.CreateStore(value, address(i));
  }
  return first;
}

}  // namespace

Value* emit_work_item_function(IrBuilder& builder, const BuiltIn& call) {
  if (call.name == "get_work_dim")
    return builder.CreateTrunc(codegen::call_query(builder, {Query::WorkDim, 0}), call.result);
  if (call.name == "barrier" || call.name == "wait_group_events") return barrier(builder);
  if (call.name.starts_with("async_work_group_")) return copy_in_group(builder, call);
  for (const auto [i, function] : llvm::enumerate(codegen::query_functions))
    if (call.name == "get_" + llvm::StringRef(function).split('.').second.str())
      return ask(builder, static_cast<Query>(i), call.arguments[0]);
  return nullptr;
}

Value* emit_memory_function(IrBuilder& builder, const BuiltIn& call) {
  if (call.name.ends_with("mem_fence")) return builder.CreateFence(llvm::AtomicOrdering::AcquireRelease);
  if (call.name.starts_with("atomic_") || call.name.starts_with("atom_")) return atomic(builder, call);
  if (call.name.starts_with("vload") || call.name.starts_with("vstore")) return access_vector(builder, call);
  return call.name == "prefetch" ? call.arguments[0] : nullptr;
}

}  // namespace skel::frontend
