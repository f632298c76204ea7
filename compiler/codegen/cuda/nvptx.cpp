#include "compiler/codegen/cuda/nvptx.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <optional>
#include <string_view>

namespace skel::codegen {
namespace {

constexpr const char* triple = "nvptx64-nvidia-cuda";

/// The 90 of "sm_90" or "sm_90a".
std::optional<int> sm_number(llvm::StringRef name) {
  int number = 0;
  if (!name.consume_front("sm_") || name.consumeInteger(10, number)) return std::nullopt;
  return number;
}

/// LLVM 19 converts a signed `i1` as if true were 1, rather than -1.
void expand_signed_bits(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::SIToFPInst>(instruction) ||
        !instruction.getOperand(0)->getType()->isIntOrIntVectorTy(1))
      continue;
    llvm::Type* type = instruction.getType();
    instruction.replaceAllUsesWith(IrBuilder(&instruction)
                                       .CreateSelect(instruction.getOperand(0),
                                                     llvm::ConstantFP::get(type, -1.0),
                                                     llvm::ConstantFP::getZero(type)));
    instruction.eraseFromParent();
  }
}

/// NVIDIA's assembler does not wrap these at -32768 if the result is then widened. LLVM makes them from
/// many patterns, and as late as its selection of instructions, so they are replaced in the text.
std::string widen_short_negations(llvm::StringRef ptx) {
  std::string mended;
  mended.reserve(ptx.size());
  while (!ptx.empty()) {
    const auto [line, rest] = ptx.split('\n');
    ptx = rest;
    const auto [opcode, operands] = line.trim().split(' ');
    if (opcode == "neg.s16" || opcode == "abs.s16") {
      const auto [result, source] = operands.split(',');
      mended +=
          fmt::format("\t{{ .reg .b32 wide; cvt.s32.s16 wide, {} {}.s32 wide, wide; cvt.u16.u32 {}, wide; }}",
                      std::string_view(source.trim()), std::string_view(opcode.take_front(3)),
                      std::string_view(result.trim()));
    } else {
      mended += line;
    }
    mended += '\n';
  }
  return mended;
}

}  // namespace

int choose_sm(const runtime::Target& target) {
  const int device = sm_number(target.architecture).value_or(0);
  int best = 0;
  for (const std::string_view name : processor_names(triple))
    if (const int known = sm_number(name).value_or(0); known <= device) best = std::max(best, known);
  if (best == 0)
    throw CompileError(fmt::format("'{}' is not a CUDA architecture such as sm_90", target.architecture));
  return best;
}

void annotate(llvm::Function& function, llvm::StringRef key, int value) {
  llvm::LLVMContext& context = function.getContext();
  auto* number = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), value);
  function.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(
          context, {llvm::ValueAsMetadata::get(&function), llvm::MDString::get(context, key),
                    llvm::ConstantAsMetadata::get(number)}));
}

Processor nvptx_processor(int sm) {
  // The feature is a floor, which `shfl.sync` needs. A later architecture raises the version itself.
  return {.triple = triple, .name = fmt::format("sm_{}", sm), .features = "+ptx63"};
}

std::string emit_ptx(Machine& machine, llvm::Module& module, llvm::ArrayRef<llvm::StringLiteral> skipped) {
  for (llvm::Function& function : module) expand_signed_bits(function);
  return widen_short_negations(machine.emit(module, CodeForm::Text, skipped));
}

llvm::Value* lower_approximation(IrBuilder& builder, ir::Opcode opcode, Operands operands) {
  using ir::Opcode;
  namespace intrinsic = llvm::Intrinsic;
  const auto call = [&](intrinsic::ID id) { return builder.CreateIntrinsic(id, {}, operands); };
  switch (opcode) {
    case Opcode::ApproxReciprocal: return call(intrinsic::nvvm_rcp_approx_ftz_f);
    case Opcode::ApproxSqrt: return call(intrinsic::nvvm_sqrt_approx_ftz_f);
    case Opcode::ApproxRsqrt: return call(intrinsic::nvvm_rsqrt_approx_ftz_f);
    case Opcode::ApproxExp2: return call(intrinsic::nvvm_ex2_approx_ftz_f);
    case Opcode::ApproxLog2: return call(intrinsic::nvvm_lg2_approx_ftz_f);
    case Opcode::ApproxSin: return call(intrinsic::nvvm_sin_approx_ftz_f);
    case Opcode::ApproxCos: return call(intrinsic::nvvm_cos_approx_ftz_f);
    default: return nullptr;
  }
}

}  // namespace skel::codegen
