#include "compiler/codegen/work_item.hpp"

#include <fmt/core.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/ModRef.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/codegen/cuda/nvptx.hpp"
#include "compiler/codegen/llvm_scope.hpp"
#include "compiler/codegen/lower.hpp"
#include "compiler/codegen/passes.hpp"

namespace skel::codegen {
namespace {

using llvm::Value;

constexpr std::array after_expanding{Pass::Promote, Pass::MergeDuplicates, Pass::SimplifyBranches};

/// The row of `table` that has this name, as its enumerator.
template <class Id>
Id row_named(const auto& table, std::string_view name) {
  return static_cast<Id>(llvm::find_if(table, [&](const auto& row) { return row.name == name; }) -
                         table.begin());
}

/// Lowers an expansion as if it were a kernel that takes its operands as values, and stores its result.
class ExpansionDialect final : public Dialect {
 public:
  std::string_view name() const override { return "OpenCL C"; }
  bool is_gpu() const override { return false; }
  AddressSpace address_space(ir::Space space) const override {
    return space == ir::Space::Table ? AddressSpace::Constant : AddressSpace::Private;
  }

  llvm::Function* declare_kernel(llvm::Module& module, llvm::ArrayRef<llvm::Type*> parameters) override {
    auto* type =
        llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, /*isVarArg=*/false);
    return llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, "", module);
  }

  Value* lower(IrBuilder& builder, const ir::Instruction& instruction, Operands operands) override {
    return lower_approximation(builder, instruction.opcode, operands);
  }
};

class MathExpander {
 public:
  MathExpander(llvm::Function& function, math::Options options) : function_(function), options_(options) {}

  void run() {
    std::vector<std::pair<llvm::CallInst*, MathCall>> calls;
    for (llvm::Instruction& instruction : llvm::instructions(function_))
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction))
        if (const std::optional<MathCall> math = as_math(*call)) calls.emplace_back(call, *math);
    // From the last, so that inlining never moves a long rest of a block.
    for (const auto& [call, math] : llvm::reverse(calls)) expand(*call, math);
    for (const auto& [key, expansion] : expansions_) expansion->eraseFromParent();
    if (!calls.empty()) run_passes(function_, after_expanding, nullptr);
  }

 private:
  /// `exponent` is the last operand, if the expansion is to know it.
  llvm::Function* make_expansion(MathCall math, const llvm::ConstantFP* exponent) const {
    ir::Builder builder;
    std::vector<ir::Value> operands(info(math.op).arity);
    for (std::size_t i = 0; i < operands.size(); ++i)
      operands[i] = builder.emit(ir::Opcode::Parameter, math.operand, {}, i);
    if (exponent != nullptr)
      operands.back() = builder.bits(math.operand, exponent->getValue().bitcastToAPInt().getZExtValue());
    const math::Options options{math.is_fast ? Math::fast : options_.mode, options_.has_approximations};
    const ir::MemoryId output = builder.declare({.space = ir::Space::Output, .type = math.result});
    builder.store(output, builder.constant(ScalarType::I32, 0),
                  math::expand(math.op, math.result, operands, options));
    ir::Function expansion = builder.finish();
    expansion.value_count = static_cast<int>(operands.size());
    ExpansionDialect dialect;
    llvm::Function& lowered = lower(expansion, dialect, *function_.getParent());
    lowered.setAttributes({});
    return &lowered;
  }

  void expand(llvm::CallInst& call, MathCall math) {
    const auto* exponent =
        math.op == detail::Op::Pow ? llvm::dyn_cast<llvm::ConstantFP>(call.getArgOperand(1)) : nullptr;
    llvm::Function*& expansion = expansions_[{call.getCalledFunction(), exponent}];
    if (expansion == nullptr) expansion = make_expansion(math, exponent);

    IrBuilder builder(&function_.getEntryBlock().front());
    llvm::SmallVector<Value*> arguments{builder.CreateAlloca(call.getType())};
    builder.SetInsertPoint(&call);
    for (Value* operand : call.args()) {
      Value* bits = builder.CreateBitCast(operand, builder.getIntNTy(8 * size_of(math.operand)));
      arguments.push_back(builder.CreateZExt(bits, builder.getInt64Ty()));
    }
    llvm::CallInst* expanded = builder.CreateCall(expansion, arguments);
    call.replaceAllUsesWith(builder.CreateLoad(call.getType(), arguments.front()));
    call.eraseFromParent();
    llvm::InlineFunctionInfo inlining;
    llvm::InlineFunction(*expanded, inlining, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
  }

  llvm::Function& function_;
  math::Options options_;
  llvm::MapVector<std::pair<const llvm::Function*, const llvm::ConstantFP*>, llvm::Function*> expansions_;
};

}  // namespace

std::optional<QueryCall> as_query(const llvm::CallBase& call) {
  const auto* const found = llvm::find(query_functions, std::string_view(call.getCalledOperand()->getName()));
  if (found == query_functions.end()) return std::nullopt;
  const auto dimension = llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->getZExtValue();
  return QueryCall{static_cast<Query>(found - query_functions.begin()), static_cast<int>(dimension)};
}

llvm::Value* call_query(llvm::IRBuilderBase& builder, QueryCall call) {
  return call_external(builder, query_functions[index_of(call.query)], builder.getInt64Ty(),
                       {builder.getInt32(call.dimension)}, llvm::MemoryEffects::none());
}

std::optional<MathCall> as_math(const llvm::CallBase& call) {
  llvm::StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_front(math_function_prefix)) return std::nullopt;
  llvm::SmallVector<llvm::StringRef> words;
  name.split(words, '.');
  return MathCall{row_named<detail::Op>(detail::op_table, words[0]),
                  row_named<ScalarType>(detail::scalar_types, words[1]),
                  row_named<ScalarType>(detail::scalar_types, words[2]), words.size() > 3};
}

llvm::Value* call_math(llvm::IRBuilderBase& builder, MathCall call, std::span<llvm::Value* const> operands) {
  const std::string name =
      fmt::format("{}{}.{}.{}{}", math_function_prefix, info(call.op).name, name_of(call.result),
                  name_of(call.operand), call.is_fast ? ".fast" : "");
  return call_external(builder, name, register_type(builder.getContext(), call.result),
                       {operands.data(), operands.size()}, llvm::MemoryEffects::none());
}

llvm::Function& import_work_item(llvm::Module& module, std::string_view bitcode, math::Options math) {
  auto parsed = llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, "work-item code"), module.getContext());
  if (!parsed) throw CompileError("cannot read work-item code: " + llvm::toString(parsed.takeError()));
  const Owned<llvm::Module> source(parsed->release());
  source->setDataLayout(module.getDataLayout());
  source->setIsNewDbgInfoFormat(module.IsNewDbgInfoFormat);
  llvm::Function& function = *llvm::find_if_not(*source, std::mem_fn(&llvm::Function::isDeclaration));
  MathExpander(function, math).run();

  for (llvm::Function& callee : *source)
    if (callee.isDeclaration() && !callee.use_empty())
      callee.replaceAllUsesWith(
          module.getOrInsertFunction(callee.getName(), callee.getFunctionType(), callee.getAttributes())
              .getCallee());
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(source->globals())) {
    variable.removeDeadConstantUsers();
    if (variable.use_empty()) continue;
    variable.removeFromParent();
    module.insertGlobalVariable(&variable);
  }
  function.removeFromParent();
  module.getFunctionList().push_back(&function);
  return function;
}

}  // namespace skel::codegen
