#include "compiler/codegen/cuda/warp.hpp"

#include <fmt/core.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "skel/error.hpp"

namespace skel::codegen {
namespace {

using ir::Opcode;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

intrinsic::ID shuffle_intrinsic(Opcode opcode) {
  switch (opcode) {
    case Opcode::ShuffleXor: return intrinsic::nvvm_shfl_sync_bfly_i32;
    case Opcode::ShuffleUp: return intrinsic::nvvm_shfl_sync_up_i32;
    case Opcode::ShuffleDown: return intrinsic::nvvm_shfl_sync_down_i32;
    default: return intrinsic::nvvm_shfl_sync_idx_i32;
  }
}

Value* all_of(IrBuilder& builder, int lanes) {
  return builder.getInt(llvm::APInt::getLowBitsSet(ir::warp_size, lanes));
}

/// The hardware moves 32 bits at a time.
Value* shuffle(IrBuilder& builder, Opcode opcode, int lanes, Value* value, Value* selector) {
  // The farthest lane that may be read, in the shuffle's direction.
  Value* bound = builder.getInt32(opcode == Opcode::ShuffleUp ? 0 : lanes - 1);
  const auto shuffle_word = [&](Value* word, llvm::Type* result) {
    Value* shuffled = builder.CreateIntrinsic(
        shuffle_intrinsic(opcode), {},
        {all_of(builder, lanes), builder.CreateZExtOrTrunc(word, builder.getInt32Ty()), selector, bound});
    return builder.CreateZExtOrTrunc(shuffled, result);
  };
  llvm::IntegerType* integer = builder.getIntNTy(value->getType()->getScalarSizeInBits());
  Value* bits = builder.CreateBitCast(value, integer);
  Value* result = shuffle_word(bits, integer);
  if (integer->getBitWidth() == 64)
    result =
        builder.CreateOr(result, builder.CreateShl(shuffle_word(builder.CreateLShr(bits, 32), integer), 32));
  return builder.CreateBitCast(result, value->getType());
}

/// A vote on each bit is quicker than `match`, whose time grows with the number of distinct values. As LLVM
/// instructions, the bit tests would be rewritten into twice as many.
Value* match_by_votes(IrBuilder& builder, Value* members, Value* word, std::uint64_t bits) {
  std::string text = "{\n\t.reg .pred %is_set;\n\t.reg .b32 %votes, %peers;\n\tmov.b32 %peers, $2;\n";
  for (std::uint64_t bit = 0; bit < bits; ++bit)
    text += fmt::format(
        "\tand.b32 %votes, $1, {};\n\tsetp.ne.u32 %is_set, %votes, 0;\n"
        "\tvote.sync.ballot.b32 %votes, %is_set, $2;\n\t@!%is_set not.b32 %votes, %votes;\n"
        "\tand.b32 %peers, %peers, %votes;\n",
        1U << bit);
  text += "\tmov.b32 $0, %peers;\n\t}";
  auto* type =
      llvm::FunctionType::get(word->getType(), {word->getType(), word->getType()}, /*isVarArg=*/false);
  llvm::CallInst* call = builder.CreateCall(
      llvm::InlineAsm::get(type, text, "=r,r,n", /*hasSideEffects=*/true), {word, members});
  call->setConvergent();
  return call;
}

}  // namespace

Value* lower_warp_operation(IrBuilder& builder, const ir::Function& kernel,
                            const ir::Instruction& instruction, Operands operands) {
  const int lanes = std::min(kernel.group_size, ir::warp_size);
  Value* members = all_of(builder, lanes);
  const auto word = [&](Value* integer) { return builder.CreateZExtOrTrunc(integer, builder.getInt32Ty()); };
  switch (instruction.opcode) {
    case Opcode::WarpBarrier: return builder.CreateIntrinsic(intrinsic::nvvm_bar_warp_sync, {}, {members});
    case Opcode::Ballot:
      return builder.CreateIntrinsic(intrinsic::nvvm_vote_ballot_sync, {}, {members, operands[0]});
    case Opcode::MatchAny:
      if (instruction.immediate != 0)
        return match_by_votes(builder, members, word(operands[0]), instruction.immediate);
      if (operands[0]->getType()->isIntegerTy(64))
        return builder.CreateIntrinsic(intrinsic::nvvm_match_any_sync_i64, {}, {members, operands[0]});
      return builder.CreateIntrinsic(intrinsic::nvvm_match_any_sync_i32, {}, {members, word(operands[0])});
    case Opcode::ShuffleFrom:
      return shuffle(builder, instruction.opcode, lanes, operands[0], word(operands[1]));
    default: break;
  }
  if (std::cmp_greater_equal(instruction.immediate, lanes))
    throw CompileError(fmt::format("cannot compile {} for CUDA: a shuffle by {} leaves its warp of {} lanes",
                                   kernel.name, instruction.immediate, lanes));
  return shuffle(builder, instruction.opcode, lanes, operands[0], builder.getInt32(instruction.immediate));
}

}  // namespace skel::codegen
