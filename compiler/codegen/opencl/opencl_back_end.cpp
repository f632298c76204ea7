#include <fmt/core.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/ModRef.h>

#include <array>

#include "compiler/codegen/back_end.hpp"
#include "compiler/codegen/lower_atomic.hpp"
#include "compiler/codegen/opencl/legalize.hpp"
#include "compiler/codegen/opencl/print.hpp"
#include "compiler/codegen/passes.hpp"

namespace skel::codegen {
namespace {

using ir::Opcode;
using llvm::Value;

// Loops are left to the driver's compiler. Rotating one here would put its barriers under a new condition.
constexpr std::array pipeline{Pass::Promote, Pass::MergeDuplicates, Pass::Combine, Pass::SimplifyBranches};

class OpenClBackEnd final : public BackEnd {
 public:
  OpenClBackEnd(const ir::Function& kernel, const runtime::Target& target)
      : kernel_(kernel), has_double_(target.has_double) {}

  std::string_view name() const override { return "OpenCL"; }
  bool is_gpu() const override { return true; }

  AddressSpace address_space(ir::Space space) const override {
    if (is_argument(space)) return AddressSpace::Global;
    if (space == ir::Space::Table) return AddressSpace::Constant;
    return space == ir::Space::Shared ? AddressSpace::Shared : AddressSpace::Private;
  }

  llvm::Function* declare_kernel(llvm::Module& module, llvm::ArrayRef<llvm::Type*> parameters) override {
    module.setDataLayout("e-i64:64-n32:64");
    auto* type =
        llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, /*isVarArg=*/false);
    auto* function = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, kernel_.name, module);
    function->setConvergent();
    return function;
  }

  Value* lower(IrBuilder& builder, const ir::Instruction& instruction, Operands operands) override {
    llvm::Type* type = register_type(builder.getContext(), instruction.type);
    const auto call = [&](std::string_view name, llvm::Type* result, Operands arguments) {
      return call_external(
          builder, fmt::format("{}{}.{}", opencl::builtin_prefix, name, result->getScalarSizeInBits()),
          result, arguments, llvm::MemoryEffects::none());
    };
    Value* first_dimension = builder.getInt32(0);
    switch (instruction.opcode) {
      case Opcode::GroupId: return call("get_group_id", type, first_dimension);
      case Opcode::LaneId:
        return builder.CreateZExt(
            below(kernel_.group_size, call("get_local_id", builder.getInt32Ty(), first_dimension)), type);
      case Opcode::Barrier: return convergent(call_with_effects(builder, "barrier", builder.getVoidTy(), {}));
      case Opcode::Fence: return call_with_effects(builder, "mem_fence", builder.getVoidTy(), {});
      case Opcode::AtomicAdd:
      case Opcode::AtomicMin:
      case Opcode::AtomicMax: return atomic(builder, instruction, operands);
      case Opcode::MulHigh: return call("mul_hi", type, operands);
      case Opcode::FromHalf: return call("from_half", type, operands);
      case Opcode::ToHalf: return call("to_half", type, operands);
      case Opcode::ApproxReciprocal: return call("native_recip", type, operands);
      case Opcode::ApproxSqrt: return call("native_sqrt", type, operands);
      case Opcode::ApproxRsqrt: return call("native_rsqrt", type, operands);
      case Opcode::ApproxExp2: return call("native_exp2", type, operands);
      case Opcode::ApproxLog2: return call("native_log2", type, operands);
      case Opcode::ApproxSin: return call("native_sin", type, operands);
      case Opcode::ApproxCos: return call("native_cos", type, operands);
      default: return nullptr;
    }
  }

  void optimize(llvm::Function& function) override {
    run_passes(function, pipeline, nullptr);
    opencl::legalize(function);
  }

  std::string emit(llvm::Module& module, CodeForm /*form*/) override {
    opencl::Source source = opencl::print(*module.getFunction(kernel_.name), kernel_.group_size);
    if (source.uses_double && !has_double_)
      throw CompileError(fmt::format("cannot compile {} for OpenCL: the device has no double", kernel_.name));
    return std::move(source.text);
  }

 private:
  static llvm::CallInst* call_with_effects(IrBuilder& builder, std::string_view name, llvm::Type* result,
                                           Operands arguments) {
    return call_external(builder, fmt::format("{}{}", opencl::builtin_prefix, name), result, arguments,
                         llvm::MemoryEffects::unknown());
  }

  static Value* call_atomic(IrBuilder& builder, std::string_view operation, bool has_sign,
                            Operands arguments) {
    llvm::Type* type = arguments[1]->getType();
    const bool is_long = type->isIntegerTy(64);
    const std::string name =
        fmt::format("{}_{}.{}{}.{}", is_long ? "atom" : "atomic", operation, has_sign ? "" : "u",
                    is_long ? "long" : "int", arguments[0]->getType()->getPointerAddressSpace());
    return call_with_effects(builder, name, type, arguments);
  }

  /// Of the extensions for 64 bits, this needs only the basic one.
  static Value* atomic(IrBuilder& builder, const ir::Instruction& instruction, Operands operands) {
    const ScalarType type = instruction.type;
    if (instruction.opcode == Opcode::AtomicAdd && !is_float(type) && size_of(type) >= 4)
      return call_atomic(builder, "add", /*has_sign=*/false, operands);
    if (instruction.opcode != Opcode::AtomicAdd && size_of(type) == 4)
      return call_atomic(builder, instruction.opcode == Opcode::AtomicMin ? "min" : "max", is_signed(type),
                         operands);
    return emulated_atomic(builder, instruction, operands, [&](Value* word, Value* expected, Value* desired) {
      return call_atomic(builder, "cmpxchg", /*has_sign=*/false, {word, expected, desired});
    });
  }

  const ir::Function& kernel_;
  bool has_double_;
};

}  // namespace

std::unique_ptr<BackEnd> make_opencl_back_end(const ir::Function& kernel, const runtime::Target& target) {
  return std::make_unique<OpenClBackEnd>(kernel, target);
}

}  // namespace skel::codegen
