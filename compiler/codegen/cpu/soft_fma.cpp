#include "compiler/codegen/cpu/soft_fma.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

namespace skel::codegen {
namespace {

llvm::Function* define_wrapper(llvm::Function& intrinsic) {
  auto* wrapper = llvm::Function::Create(intrinsic.getFunctionType(), llvm::GlobalValue::PrivateLinkage,
                                         "soft_fma", intrinsic.getParent());
  wrapper->setDoesNotThrow();
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(intrinsic.getContext(), "", wrapper));
  builder.CreateRet(
      builder.CreateCall(&intrinsic, {wrapper->getArg(0), wrapper->getArg(1), wrapper->getArg(2)}));
  return wrapper;
}

}  // namespace

void share_soft_fma(llvm::Function& kernel) {
  std::map<llvm::Type*, llvm::Function*> wrappers;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::fma || !call->getType()->isVectorTy())
      continue;
    llvm::Function*& wrapper = wrappers[call->getType()];
    if (wrapper == nullptr) wrapper = define_wrapper(*call->getCalledFunction());
    call->setCalledFunction(wrapper);
  }
}

}  // namespace skel::codegen
