#include "compiler/codegen/widen/parts.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>

namespace skel::codegen::widening {
namespace {

using namespace llvm;

unsigned member_count(const Type* type) {
  if (const auto* vector = dyn_cast<FixedVectorType>(type)) return vector->getNumElements();
  return type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
}

Type* member_type(Type* type, unsigned index) { return GetElementPtrInst::getTypeAtIndex(type, index); }

Value* consume_parts(IRBuilderBase& builder, Type* type, ArrayRef<Value*>& parts) {
  if (!is_composite(type)) return std::exchange(parts, parts.drop_front()).front();
  Value* whole = PoisonValue::get(type);
  for (unsigned index = 0; index < member_count(type); ++index) {
    Value* member = consume_parts(builder, member_type(type, index), parts);
    whole = type->isVectorTy() ? builder.CreateInsertElement(whole, member, index)
                               : builder.CreateInsertValue(whole, member, index);
  }
  return whole;
}

}  // namespace

bool is_composite(const Type* type) { return type->isVectorTy() || type->isAggregateType(); }

SmallVector<Type*, 4> part_types(Type* type) {
  if (!is_composite(type)) return {type};
  SmallVector<Type*, 4> types;
  for (unsigned index = 0; index < member_count(type); ++index)
    types.append(part_types(member_type(type, index)));
  return types;
}

unsigned parts_before(Type* aggregate, ArrayRef<unsigned> indices) {
  if (indices.empty()) return 0;
  unsigned count = parts_before(member_type(aggregate, indices.front()), indices.drop_front());
  for (unsigned index = 0; index < indices.front(); ++index)
    count += part_types(member_type(aggregate, index)).size();
  return count;
}

Parts take_apart(IRBuilderBase& builder, Value* value) {
  if (!is_composite(value->getType())) return {value};
  Parts parts;
  if (value->getType()->isAggregateType()) {
    for (Value* member : members_of(builder, value)) parts.append(take_apart(builder, member));
    return parts;
  }
  for (unsigned index = 0; index < member_count(value->getType()); ++index) {
    Value* known = findScalarElement(value, index);
    parts.push_back(known ? known : builder.CreateExtractElement(value, index));
  }
  return parts;
}

Value* put_together(IRBuilderBase& builder, Type* type, ArrayRef<Value*> parts) {
  return consume_parts(builder, type, parts);
}

Parts members_of(IRBuilderBase& builder, Value* aggregate) {
  Parts members;
  for (unsigned index = 0; index < member_count(aggregate->getType()); ++index) {
    Value* known = FindInsertedValue(aggregate, index);
    members.push_back(known ? known : builder.CreateExtractValue(aggregate, index));
  }
  return members;
}

Value* make_struct(IRBuilderBase& builder, ArrayRef<Value*> members) {
  SmallVector<Type*, 4> types;
  for (const Value* member : members) types.push_back(member->getType());
  Value* whole = PoisonValue::get(StructType::get(builder.getContext(), types));
  for (unsigned index = 0; index < members.size(); ++index)
    whole = builder.CreateInsertValue(whole, members[index], index);
  return whole;
}

}  // namespace skel::codegen::widening
