#include "compiler/codegen/cpu/half.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace skel::codegen {
namespace {

/// It has a vector form, and changes no value that a conversion tells apart.
constexpr llvm::Intrinsic::ID fence = llvm::Intrinsic::canonicalize;

}  // namespace

llvm::Value* convert_half(IrBuilder& builder, ir::Opcode opcode, llvm::Value* operand) {
  llvm::Type* narrow = builder.getHalfTy();
  if (opcode == ir::Opcode::FromHalf)
    return builder.CreateUnaryIntrinsic(
        fence, builder.CreateFPExt(builder.CreateBitCast(operand, narrow), builder.getFloatTy()));
  return builder.CreateBitCast(builder.CreateFPTrunc(builder.CreateUnaryIntrinsic(fence, operand), narrow),
                               builder.getInt16Ty());
}

void remove_half_fences(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || call->getIntrinsicID() != fence) continue;
    instruction.replaceAllUsesWith(call->getArgOperand(0));
    instruction.eraseFromParent();
  }
}

}  // namespace skel::codegen
