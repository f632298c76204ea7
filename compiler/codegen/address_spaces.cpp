#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/codegen/work_item.hpp"

namespace skel::codegen {
namespace {

class SpaceMap final : public llvm::ValueMapTypeRemapper {
 public:
  SpaceMap(std::span<const unsigned> from, unsigned to) : from_(from), to_(to) {}

  unsigned map(unsigned space) const { return llvm::is_contained(from_, space) ? to_ : space; }

  llvm::Type* remapType(llvm::Type* type) override {
    if (type->isPointerTy())
      return llvm::PointerType::get(type->getContext(), map(type->getPointerAddressSpace()));
    llvm::SmallVector<llvm::Type*> parts;
    for (llvm::Type* part : type->subtypes()) parts.push_back(remapType(part));
    if (llvm::equal(parts, type->subtypes())) return type;
    if (type->isArrayTy()) return llvm::ArrayType::get(parts.front(), type->getArrayNumElements());
    if (type->isVectorTy()) return type->getWithNewType(parts.front());
    if (type->isFunctionTy())
      return llvm::FunctionType::get(parts.front(), llvm::ArrayRef(parts).drop_front(),
                                     type->isFunctionVarArg());
    return llvm::StructType::get(type->getContext(), parts, llvm::cast<llvm::StructType>(type)->isPacked());
  }

 private:
  std::span<const unsigned> from_;
  unsigned to_;
};

llvm::GlobalVariable* successor_of(llvm::GlobalVariable& variable, SpaceMap& spaces) {
  llvm::Type* type = spaces.remapType(variable.getValueType());
  const unsigned space = spaces.map(variable.getAddressSpace());
  if (type == variable.getValueType() && space == variable.getAddressSpace()) return &variable;
  auto* successor =
      new llvm::GlobalVariable(*variable.getParent(), type, variable.isConstant(), variable.getLinkage(),
                               nullptr, "", &variable, variable.getThreadLocalMode(), space);
  successor->copyAttributesFrom(&variable);
  successor->takeName(&variable);
  return successor;
}

llvm::Function* successor_of(llvm::Function& function, SpaceMap& spaces, llvm::ValueToValueMapTy& values) {
  auto* type = llvm::cast<llvm::FunctionType>(spaces.remapType(function.getFunctionType()));
  if (type == function.getFunctionType()) return &function;
  auto* successor = llvm::Function::Create(type, function.getLinkage(), "", function.getParent());
  successor->copyAttributesFrom(&function);
  successor->takeName(&function);
  successor->updateAfterNameChange();  // Or an intrinsic would become an ordinary function.
  successor->splice(successor->begin(), &function);
  for (auto [old, fresh] : llvm::zip(function.args(), successor->args())) values[&old] = &fresh;
  return successor;
}

}  // namespace

void merge_address_spaces(llvm::Module& module, std::span<const unsigned> from, unsigned to) {
  SpaceMap spaces(from, to);
  std::vector<llvm::GlobalObject*> replaced;
  {
    llvm::ValueToValueMapTy values;
    const auto note = [&](llvm::GlobalObject& old, llvm::GlobalObject* successor) {
      values[&old] = successor;
      if (successor != &old) replaced.push_back(&old);
    };
    const auto variables = llvm::to_vector(llvm::make_pointer_range(module.globals()));
    for (llvm::GlobalVariable* variable : variables) note(*variable, successor_of(*variable, spaces));
    for (llvm::Function* function : llvm::to_vector(llvm::make_pointer_range(module)))
      note(*function, successor_of(*function, spaces, values));

    llvm::ValueMapper mapper(values, llvm::RF_IgnoreMissingLocals | llvm::RF_ReuseAndMutateDistinctMDs,
                             &spaces);
    for (llvm::GlobalVariable* variable : variables)
      if (variable->hasInitializer())
        llvm::cast<llvm::GlobalVariable>(values[variable])
            ->setInitializer(mapper.mapConstant(*variable->getInitializer()));
    for (llvm::Function& function : module)
      for (llvm::Instruction& instruction : llvm::instructions(function))
        mapper.remapInstruction(instruction);
  }
  for (llvm::GlobalObject* old : replaced) {
    old->replaceAllUsesWith(llvm::PoisonValue::get(old->getType()));
    old->eraseFromParent();
  }
  // The name of an intrinsic such as `memcpy` spells out its address spaces.
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (const std::optional<llvm::Function*> renamed =
            llvm::Intrinsic::remangleIntrinsicFunction(&function)) {
      function.replaceAllUsesWith(*renamed);
      function.eraseFromParent();
    }
  }
}

}  // namespace skel::codegen
