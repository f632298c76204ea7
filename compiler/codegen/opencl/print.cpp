#include "compiler/codegen/opencl/print.hpp"

#include <fmt/core.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/codegen/dialect.hpp"
#include "compiler/codegen/opencl/speller.hpp"

namespace skel::codegen::opencl {
namespace {

using llvm::BasicBlock;
using llvm::CmpInst;
using llvm::Instruction;

/// Without an extension, a `half` is converted only on its way from or to memory.
constexpr std::string_view half_functions =
    R"(float from_half(ushort bits) { return vload_half(0, (const half*)&bits); }
ushort to_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
)";

const char* symbol_of(unsigned opcode) {
  switch (opcode) {
    case Instruction::Add:
    case Instruction::FAdd: return "+";
    case Instruction::Sub:
    case Instruction::FSub: return "-";
    case Instruction::Mul:
    case Instruction::FMul: return "*";
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::FDiv: return "/";
    case Instruction::URem:
    case Instruction::SRem: return "%";
    case Instruction::Shl: return "<<";
    case Instruction::LShr:
    case Instruction::AShr: return ">>";
    case Instruction::And: return "&";
    case Instruction::Or: return "|";
    case Instruction::Xor: return "^";
    default: return nullptr;
  }
}

/// The comparison of {0} and {1}, whose types give an integer one its sign.
const char* pattern_of(CmpInst::Predicate predicate) {
  switch (predicate) {
    case CmpInst::ICMP_EQ:
    case CmpInst::FCMP_OEQ: return "{0} == {1}";
    case CmpInst::ICMP_NE:
    case CmpInst::FCMP_UNE: return "{0} != {1}";
    case CmpInst::ICMP_ULT:
    case CmpInst::ICMP_SLT:
    case CmpInst::FCMP_OLT: return "{0} < {1}";
    case CmpInst::ICMP_ULE:
    case CmpInst::ICMP_SLE:
    case CmpInst::FCMP_OLE: return "{0} <= {1}";
    case CmpInst::ICMP_UGT:
    case CmpInst::ICMP_SGT:
    case CmpInst::FCMP_OGT: return "{0} > {1}";
    case CmpInst::ICMP_UGE:
    case CmpInst::ICMP_SGE:
    case CmpInst::FCMP_OGE: return "{0} >= {1}";
    case CmpInst::FCMP_ULT: return "!({0} >= {1})";
    case CmpInst::FCMP_ULE: return "!({0} > {1})";
    case CmpInst::FCMP_UGT: return "!({0} <= {1})";
    case CmpInst::FCMP_UGE: return "!({0} < {1})";
    case CmpInst::FCMP_ONE: return "({0} < {1}) | ({0} > {1})";
    case CmpInst::FCMP_UEQ: return "!(({0} < {1}) | ({0} > {1}))";
    case CmpInst::FCMP_ORD: return "({0} == {0}) & ({1} == {1})";
    case CmpInst::FCMP_UNO: return "({0} != {0}) | ({1} != {1})";
    case CmpInst::FCMP_TRUE: return "true";
    default: return "false";
  }
}

/// Each instruction is a statement that declares its result, and each branch a `goto`. In reverse post-order
/// a definition comes before its uses, but for those by phis: an edge assigns a phi's `_next` variable, which
/// the phi's block then reads, so phis that exchange values do not clobber each other.
class Printer {
 public:
  explicit Printer(const llvm::Function& kernel) : kernel_(kernel), spell_(kernel) {}

  Source run(int group_size) {
    const std::string parameters = declare_parameters();
    std::string tables;
    for (const llvm::GlobalVariable& global : kernel_.getParent()->globals()) {
      if (global.use_empty()) continue;
      const auto space = static_cast<AddressSpace>(global.getAddressSpace());
      if (space == AddressSpace::Constant && global.hasInitializer())
        tables += define_table(global);
      else if (space == AddressSpace::Shared)
        declare_array(global, 's', global.getValueType(), global.getAlign());
      else
        spell_.unsupported(global);
    }
    print_body();
    return {.text = fmt::format(
                "#pragma OPENCL FP_CONTRACT OFF\n{}{}{}{}{}\n"
                "__kernel __attribute__((reqd_work_group_size({}, 1, 1)))\nvoid {}({}) {{\n{}}}\n",
                spell_.uses_double() ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                uses_long_atomics_ ? "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" : "",
                spell_.typedefs(), uses_half_ ? half_functions : "", tables, group_size,
                kernel_.getName().str(), parameters, body_),
            .uses_double = spell_.uses_double()};
  }

 private:
  template <class... Arguments>
  void statement(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    body_ += "  " + fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  std::string declare_parameters() {
    std::vector<std::string> parameters;
    for (const llvm::Argument& argument : kernel_.args()) {
      const bool is_buffer = argument.getType()->isPointerTy();
      parameters.push_back(fmt::format("{}{} {}{}", is_buffer && argument.onlyReadsMemory() ? "const " : "",
                                       spell_.type(argument.getType()),
                                       argument.hasNoAliasAttr() ? "restrict " : "",
                                       spell_.name(argument, is_buffer ? 'b' : 'p')));
    }
    return parameters.empty() ? "void" : llvm::join(parameters, ", ");
  }

  /// Any array is declared as unsigned words: the largest that its alignment and size allow.
  struct Words {
    llvm::IntegerType* type;
    std::uint64_t bytes_each;
    std::uint64_t count;
    std::string declaration;
  };

  Words words_of(const llvm::Value& array, char prefix, llvm::Type* contents, llvm::MaybeAlign stated) {
    const std::uint64_t bytes = std::max<std::uint64_t>(spell_.layout().getTypeAllocSize(contents), 1);
    const llvm::Align natural = spell_.layout().getABITypeAlign(contents);
    const llvm::Align alignment = stated.value_or(natural);
    const std::uint64_t each = std::min<std::uint64_t>(std::min(natural, alignment).value(), 8);
    llvm::IntegerType* word = llvm::Type::getIntNTy(array.getContext(), 8 * each);
    return {word, each, bytes / each,
            fmt::format("{}{} {}[{}] __attribute__((aligned({})))", spell_.qualifier(array.getType()),
                        spell_.type(word), spell_.name(array, prefix), bytes / each, alignment.value())};
  }

  void declare_array(const llvm::Value& array, char prefix, llvm::Type* contents,
                     llvm::MaybeAlign alignment) {
    statement("{};", words_of(array, prefix, contents, alignment).declaration);
  }

  std::string define_table(const llvm::GlobalVariable& table) {
    constexpr unsigned words_per_line = 8;
    const Words words = words_of(table, 't', table.getValueType(), table.getAlign());
    std::string text = words.declaration + " = {";
    for (std::uint64_t i = 0; i < words.count; ++i) {
      const auto* word = llvm::dyn_cast_or_null<llvm::ConstantInt>(
          llvm::ConstantFoldLoadFromConst(const_cast<llvm::Constant*>(table.getInitializer()), words.type,
                                          llvm::APInt(64, i * words.bytes_each), spell_.layout()));
      if (word == nullptr) spell_.unsupported(table);
      text += fmt::format("{}{:#x}u,", i % words_per_line == 0 ? "\n  " : " ", word->getZExtValue());
    }
    return text + "\n};\n";
  }

  void print_body() {
    const llvm::ReversePostOrderTraversal<const llvm::Function*> order(&kernel_);
    const std::vector<const BasicBlock*> blocks(order.begin(), order.end());
    for (const BasicBlock* block : blocks) {
      labels_[block] = spell_.name(*block, 'L');
      for (const llvm::PHINode& phi : block->phis())
        statement("{} {}_next;", spell_.type(phi.getType()), phis_[&phi] = spell_.name(phi, 'c'));
    }
    for (const BasicBlock* block : blocks) {
      if (!block->isEntryBlock()) body_ += labels_[block] + ":;\n";
      for (const Instruction& instruction : *block) print(instruction);
    }
  }

  void print(const Instruction& instruction) {
    if (llvm::isa<llvm::GetElementPtrInst>(instruction)) return;  // Spelled where it is used.
    if (const auto* note = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
      if (note->isAssumeLikeIntrinsic() && note->getType()->isVoidTy()) return;

    if (instruction.isTerminator()) {
      leave_block(instruction);
    } else if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      statement("{0} {1} = {1}_next;", spell_.type(phi->getType()), phis_[phi]);
    } else if (const auto* array = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      if (!array->isStaticAlloca() || array->isArrayAllocation()) spell_.unsupported(instruction);
      declare_array(*array, 'a', array->getAllocatedType(), array->getAlign());
    } else if (instruction.getType()->isVoidTy()) {
      statement("{};", expression(instruction));
    } else {
      const std::string initializer = expression(instruction);
      const std::string name = spell_.name(instruction, 'v');
      statement("{} {} = {};", spell_.type(instruction.getType()), name, initializer);
      if (llvm::isa<llvm::InsertElementInst>(instruction))
        statement("{}{} = {};", name, component(instruction, 2), operand(instruction, 1));
    }
  }

  std::string jump(const Instruction& from, const BasicBlock* to) {
    std::string copies;
    for (const llvm::PHINode& phi : to->phis())
      copies += fmt::format("{}_next = {}; ", phis_[&phi],
                            spell_.value(phi.getIncomingValueForBlock(from.getParent())));
    const std::string go = fmt::format("goto {};", labels_[to]);
    return copies.empty() ? go : "{ " + copies + go + " }";
  }

  void leave_block(const Instruction& terminator) {
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&terminator)) {
      if (branch->isConditional())
        statement("if ({}) {}", spell_.value(branch->getCondition()), jump(*branch, branch->getSuccessor(0)));
      statement("{}", jump(*branch, branch->getSuccessor(branch->getNumSuccessors() - 1)));
    } else if (const auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&terminator)) {
      for (const auto& option : choice->cases())
        statement("if ({} == {}) {}", spell_.as_unsigned(choice->getCondition()),
                  spell_.as_unsigned(option.getCaseValue()), jump(*choice, option.getCaseSuccessor()));
      statement("{}", jump(*choice, choice->getDefaultDest()));
    } else if (llvm::isa<llvm::ReturnInst, llvm::UnreachableInst>(terminator)) {
      statement("return;");
    } else {
      spell_.unsupported(terminator);
    }
  }

  std::string operand(const Instruction& instruction, unsigned position) {
    return spell_.value(instruction.getOperand(position));
  }

  /// The selector of the vector element that an operand numbers.
  std::string component(const Instruction& instruction, unsigned position) const {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(position));
    if (index == nullptr) spell_.unsupported(instruction);
    return fmt::format(".s{:x}", index->getZExtValue());
  }

  std::string expression(const Instruction& instruction) {
    switch (instruction.getOpcode()) {
      case Instruction::Load: return spell_.load(llvm::cast<llvm::LoadInst>(instruction));
      case Instruction::Store: return spell_.store(llvm::cast<llvm::StoreInst>(instruction));
      case Instruction::Call: return call(llvm::cast<llvm::CallInst>(instruction));
      case Instruction::ExtractElement: return operand(instruction, 0) + component(instruction, 1);
      case Instruction::InsertElement:
      case Instruction::Freeze: return operand(instruction, 0);
      case Instruction::BitCast:
        return fmt::format("as_{}({})", spell_.type(instruction.getType()), operand(instruction, 0));
      default: break;
    }
    if (instruction.getType()->isVectorTy()) spell_.unsupported(instruction);
    if (instruction.isBinaryOp()) return binary(instruction);
    if (instruction.isCast()) return conversion(instruction);
    if (const auto* comparison = llvm::dyn_cast<CmpInst>(&instruction)) return compare(*comparison);
    if (instruction.getOpcode() == Instruction::FNeg) return "-" + operand(instruction, 0);
    if (instruction.getOpcode() != Instruction::Select) spell_.unsupported(instruction);
    return fmt::format("{} ? {} : {}", operand(instruction, 0), operand(instruction, 1),
                       operand(instruction, 2));
  }

  std::string number(const llvm::Value* value, bool has_sign) {
    if (!value->getType()->isIntegerTy()) return spell_.value(value);
    return has_sign ? spell_.as_signed(value) : spell_.as_unsigned(value);
  }

  std::string binary(const Instruction& instruction) {
    const unsigned opcode = instruction.getOpcode();
    const bool has_sign =
        opcode == Instruction::SDiv || opcode == Instruction::SRem || opcode == Instruction::AShr;
    const std::string left = number(instruction.getOperand(0), has_sign);
    const std::string right = number(instruction.getOperand(1), has_sign && !instruction.isShift());
    if (opcode == Instruction::FRem) return fmt::format("fmod({}, {})", left, right);
    const std::string result = fmt::format("{} {} {}", left, symbol_of(opcode), right);
    const bool may_overflow = instruction.getType()->isIntegerTy() && !instruction.isBitwiseLogicOp();
    return may_overflow ? spell_.wrap(instruction.getType(), result) : result;
  }

  std::string compare(const CmpInst& comparison) {
    return fmt::format(fmt::runtime(pattern_of(comparison.getPredicate())),
                       number(comparison.getOperand(0), comparison.isSigned()),
                       number(comparison.getOperand(1), comparison.isSigned()));
  }

  std::string conversion(const Instruction& instruction) {
    const llvm::Type* type = instruction.getType();
    const llvm::Value* source = instruction.getOperand(0);
    const char* whole = type->getScalarSizeInBits() <= 32 ? "int" : "long";
    switch (instruction.getOpcode()) {
      case Instruction::ZExt: return spell_.value(source);
      case Instruction::Trunc: return spell_.wrap(type, spell_.value(source));
      case Instruction::PtrToInt: return spell_.wrap(type, "(size_t)" + spell_.value(source));
      case Instruction::IntToPtr:
        return fmt::format("({})(size_t){}", spell_.type(type), spell_.value(source));
      case Instruction::SExt: return spell_.wrap(type, spell_.as_signed(source));
      // Unlike a cast, these give some value for a float that is out of range.
      case Instruction::FPToSI:
        return spell_.wrap(type, fmt::format("convert_{}({})", whole, spell_.value(source)));
      case Instruction::FPToUI:
        return spell_.wrap(type, fmt::format("convert_u{}({})", whole, spell_.value(source)));
      case Instruction::SIToFP: return fmt::format("({}){}", spell_.type(type), spell_.as_signed(source));
      case Instruction::UIToFP:
      case Instruction::FPExt:
      case Instruction::FPTrunc: return fmt::format("({}){}", spell_.type(type), number(source, false));
      default: spell_.unsupported(instruction);
    }
  }

  std::string call(const llvm::CallInst& instruction) {
    const llvm::Function* callee = instruction.getCalledFunction();
    llvm::StringRef name = callee != nullptr ? callee->getName() : "";
    if (!name.consume_front(builtin_prefix)) spell_.unsupported(instruction);
    if (name == "barrier" || name == "mem_fence")
      return name.str() + "(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";
    if (name.starts_with("atom")) return atomic(instruction, name);
    uses_half_ |= name.contains("_half");
    std::vector<std::string> arguments;
    for (const llvm::Value* argument : instruction.args()) arguments.push_back(spell_.value(argument));
    return fmt::format("{}({})", name.split('.').first.str(), llvm::join(arguments, ", "));
  }

  std::string atomic(const llvm::CallInst& instruction, llvm::StringRef name) {
    const auto [function, rest] = name.split('.');
    const std::string type = rest.split('.').first.str();
    uses_long_atomics_ |= instruction.getType()->isIntegerTy(64);
    std::string arguments =
        fmt::format("(volatile {}{}*){}", spell_.qualifier(instruction.getArgOperand(0)->getType()), type,
                    operand(instruction, 0));
    for (unsigned i = 1; i < instruction.arg_size(); ++i)
      arguments += fmt::format(", as_{}({})", type, operand(instruction, i));
    return fmt::format("as_{}({}({}))", spell_.type(instruction.getType()), function.str(), arguments);
  }

  const llvm::Function& kernel_;
  Speller spell_;
  llvm::DenseMap<const BasicBlock*, std::string> labels_;
  llvm::DenseMap<const llvm::PHINode*, std::string> phis_;
  std::string body_;
  bool uses_long_atomics_ = false;
  bool uses_half_ = false;
};

}  // namespace

Source print(const llvm::Function& kernel, int group_size) { return Printer(kernel).run(group_size); }

}  // namespace skel::codegen::opencl
