#include "compiler/codegen/dialect.hpp"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/ModRef.h>

namespace skel::codegen {

llvm::Value* Dialect::allocate_shared(IrBuilder& builder, llvm::ArrayType* type) {
  auto* variable = new llvm::GlobalVariable(
      *builder.GetInsertBlock()->getModule(), type, /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
      llvm::UndefValue::get(type), "shared", nullptr, llvm::GlobalValue::NotThreadLocal,
      index_of(address_space(ir::Space::Shared)));
  variable->setAlignment(llvm::Align(array_alignment));
  return variable;
}

llvm::Type* register_type(llvm::LLVMContext& context, ScalarType type) {
  return type == ScalarType::Bool ? llvm::Type::getInt1Ty(context) : memory_type(context, type);
}

llvm::Type* memory_type(llvm::LLVMContext& context, ScalarType type) {
  if (type == ScalarType::F32) return llvm::Type::getFloatTy(context);
  if (type == ScalarType::F64) return llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, 8 * size_of(type));
}

llvm::BasicBlock* block_after(IrBuilder& builder, const char* name) {
  llvm::BasicBlock* current = builder.GetInsertBlock();
  return llvm::BasicBlock::Create(builder.getContext(), name, current->getParent(), current->getNextNode());
}

llvm::CallInst* call_external(llvm::IRBuilderBase& builder, const llvm::Twine& name, llvm::Type* result,
                              Operands arguments, llvm::MemoryEffects effects) {
  llvm::SmallVector<llvm::Type*> parameters;
  for (const llvm::Value* argument : arguments) parameters.push_back(argument->getType());
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name.str(), llvm::FunctionType::get(result, parameters, /*isVarArg=*/false));
  auto* function = llvm::cast<llvm::Function>(callee.getCallee());
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setMemoryEffects(effects);
  return builder.CreateCall(callee, arguments);
}

llvm::CallInst* convergent(llvm::CallInst* call) {
  call->getCalledFunction()->setConvergent();
  return call;
}

llvm::CallInst* below(std::uint64_t end, llvm::CallInst* call) {
  const unsigned width = call->getType()->getIntegerBitWidth();
  call->addRangeRetAttr(llvm::ConstantRange(llvm::APInt(width, 0), llvm::APInt(width, end)));
  return call;
}

}  // namespace skel::codegen
