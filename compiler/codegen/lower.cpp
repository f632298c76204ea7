#include "compiler/codegen/lower.hpp"

#include <fmt/core.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <bit>
#include <vector>

#include "compiler/codegen/lower_arithmetic.hpp"
#include "compiler/codegen/lower_call.hpp"

namespace skel::codegen {
namespace {

using ir::Instruction;
using ir::Opcode;
using ir::Space;
using llvm::BasicBlock;
using llvm::Value;

bool is_variable(const ir::Memory& memory) { return memory.space == Space::Private && memory.length == 1; }

/// How a vector access is held in registers. GPU registers have 32 bits, so smaller elements share a word:
/// left as they are, they would be moved by several narrow accesses.
struct Packing {
  Packing(llvm::LLVMContext& context, const Instruction& access)
      : element(memory_type(context, access.type)),
        bytes(access.width * size_of(access.type)),
        elements_per_word(std::clamp<unsigned>(4 / size_of(access.type), 1, access.width)),
        word(elements_per_word == 1 ? element : llvm::Type::getIntNTy(context, 8 * std::min(bytes, 4U))),
        whole(access.width == elements_per_word
                  ? word
                  : llvm::FixedVectorType::get(word, access.width / elements_per_word)) {}

  unsigned word_of(unsigned position) const { return position / elements_per_word; }
  unsigned shift_of(unsigned position) const {
    return position % elements_per_word * element->getScalarSizeInBits();
  }

  llvm::Type* element;
  unsigned bytes;
  unsigned elements_per_word;
  llvm::Type* word;
  llvm::Type* whole;
};

class Lowering {
 public:
  Lowering(const ir::Function& kernel, Dialect& dialect, llvm::Module& module)
      : kernel_(kernel),
        dialect_(dialect),
        module_(module),
        context_(module.getContext()),
        builder_(context_) {}

  llvm::Function& run() {
    declare_kernel();
    Callees callees(kernel_, dialect_, module_);
    builder_.SetInsertPoint(new_block("entry"));
    unsigned next_buffer = 0;
    for (const ir::Memory& memory : kernel_.memories)
      bases_.push_back(is_argument(memory.space) ? bind_buffer(memory, next_buffer++) : allocate(memory));
    values_.reserve(kernel_.code.size());
    for (const Instruction& instruction : kernel_.code) values_.push_back(lower(instruction, callees));
    if (!open_.empty()) fail("an If or a Loop has no end");
    builder_.CreateRetVoid();
    callees.inline_all();
    return *function_;
  }

 private:
  /// An `If` or `Loop` whose end is still to come.
  struct Construct {
    /// The `If`'s branch, or null in a loop.
    llvm::BranchInst* branch = nullptr;
    BasicBlock* header = nullptr;
    BasicBlock* exit = nullptr;
  };

  [[noreturn]] void fail(std::string_view cause) const {
    throw CompileError(fmt::format("cannot compile {} for {}: {}", kernel_.name, dialect_.name(), cause));
  }

  [[noreturn]] void unsupported(const Instruction& instruction) const {
    fail(fmt::format("it has no {} of {}", name_of(instruction.opcode), name_of(instruction.type)));
  }

  void declare_kernel() {
    llvm::SmallVector<llvm::Type*> parameters;
    for (const ir::Memory& memory : kernel_.memories)
      if (is_argument(memory.space))
        parameters.push_back(builder_.getPtrTy(index_of(dialect_.address_space(memory.space))));
    buffer_count_ = parameters.size();
    parameters.append(kernel_.value_count, builder_.getInt64Ty());
    function_ = dialect_.declare_kernel(module_, parameters);
    function_->setDoesNotThrow();
    for (llvm::Argument& argument : function_->args()) argument.addAttr(llvm::Attribute::NoUndef);
    for (int i = 0; i < kernel_.value_count; ++i)
      function_->getArg(buffer_count_ + i)->setName("value" + llvm::Twine(i));
  }

  Value* bind_buffer(const ir::Memory& memory, unsigned position) {
    llvm::Argument* buffer = function_->getArg(position);
    buffer->setName("buffer" + llvm::Twine(position));
    if (memory.space != Space::Exchange) buffer->addAttr(llvm::Attribute::NoAlias);
    if (memory.space == Space::Input) buffer->addAttr(llvm::Attribute::ReadOnly);
    return buffer;
  }

  Value* allocate(const ir::Memory& memory) {
    if (is_variable(memory)) return builder_.CreateAlloca(register_type(context_, memory.type));
    auto* type = llvm::ArrayType::get(memory_type(context_, memory.type), memory.length);
    if (memory.space == Space::Private) return builder_.CreateAlloca(type);
    if (memory.space == Space::Shared) return dialect_.allocate_shared(builder_, type);
    std::vector<llvm::Constant*> elements(memory.length);
    for (std::size_t i = 0; i < elements.size(); ++i)
      elements[i] = constant_from_bits(type->getElementType(), memory.contents.at(i));
    auto* table = new llvm::GlobalVariable(
        module_, type, /*isConstant=*/true, llvm::GlobalValue::PrivateLinkage,
        llvm::ConstantArray::get(type, elements), "table", nullptr, llvm::GlobalValue::NotThreadLocal,
        index_of(dialect_.address_space(Space::Table)));
    table->setAlignment(llvm::Align(array_alignment));
    return table;
  }

  Value* lower(const Instruction& instruction, const Callees& callees) {
    llvm::SmallVector<Value*> operands;
    for (const ir::ValueId id : instruction.operands) operands.push_back(values_[index_of(id)]);
    switch (instruction.opcode) {
      case Opcode::Parameter: return parameter(instruction);
      case Opcode::Load: return load(instruction, operands[0]);
      case Opcode::Store: return store(instruction, operands[0], operands[1]);
      case Opcode::LoadVector: return load_vector(instruction, operands[0]);
      case Opcode::Base: return bases_[index_of(instruction.memory)];
      case Opcode::Call: return callees.call(builder_, instruction, operands);
      case Opcode::Extract:
        return operands[0]->getType()->isStructTy()
                   ? builder_.CreateExtractValue(operands[0], instruction.immediate)
                   : extract(instruction, operands[0]);
      case Opcode::StoreVector:
        return store_vector(instruction, operands[0], Operands(operands).drop_front());
      case Opcode::If:
      case Opcode::Else:
      case Opcode::EndIf:
      case Opcode::Loop:
      case Opcode::While:
      case Opcode::EndLoop: control_flow(instruction, operands); return nullptr;
      case Opcode::Address: operands = {bases_[index_of(instruction.memory)]}; break;
      case Opcode::AtomicAdd:
      case Opcode::AtomicMin:
      case Opcode::AtomicMax: check_atomic(instruction); [[fallthrough]];
      case Opcode::Prefetch:
      case Opcode::TakeTicket: operands[0] = address(instruction, operands[0]); break;
      case Opcode::Deinterleave:
      case Opcode::Interleave:
        operands[0] = element(instruction.memory, operands[0]);
        operands[2] = element(static_cast<ir::MemoryId>(instruction.immediate), operands[2]);
        break;
      default: break;
    }
    if (Value* own = dialect_.lower(builder_, instruction, operands)) return own;
    if (Value* general = lower_arithmetic(builder_, kernel_, instruction, operands)) return general;
    unsupported(instruction);
  }

  void check_atomic(const Instruction& atomic) const {
    const ir::Memory& memory = kernel_[atomic.memory];
    if (atomic.type == ScalarType::Bool || (is_float(atomic.type) && atomic.opcode != Opcode::AtomicAdd))
      unsupported(atomic);
    if (memory.space != Space::Exchange && memory.space != Space::Shared)
      fail("an atomic needs an exchange or shared memory");
    if (size_of(atomic.type) != size_of(memory.type))
      fail(fmt::format("it has an atomic of {} on a memory of {}", name_of(atomic.type),
                       name_of(memory.type)));
  }

  Value* parameter(const Instruction& instruction) {
    if (std::cmp_greater_equal(instruction.immediate, kernel_.value_count))
      fail(fmt::format("it reads value {} of {}", instruction.immediate, kernel_.value_count));
    llvm::Type* type = register_type(context_, instruction.type);
    Value* word = function_->getArg(buffer_count_ + instruction.immediate);
    return builder_.CreateBitCast(builder_.CreateTrunc(word, builder_.getIntNTy(type->getScalarSizeInBits())),
                                  type);
  }

  /// Not `inbounds`: the index alone may point outside the memory, and the offset lead back in.
  Value* element(ir::MemoryId memory, Value* index, std::uint64_t offset = 0) {
    llvm::Type* type = memory_type(context_, kernel_[memory].type);
    Value* indexed =
        builder_.CreateGEP(type, bases_[index_of(memory)], builder_.CreateSExt(index, builder_.getInt64Ty()));
    return offset == 0 ? indexed : builder_.CreateConstGEP1_64(type, indexed, offset);
  }

  Value* address(const Instruction& access, Value* index) {
    return element(access.memory, index, access.immediate);
  }

  /// A GPU's first-level caches are not coherent, and volatile accesses pass them by.
  bool is_volatile(const Instruction& access) const {
    return dialect_.is_gpu() && kernel_[access.memory].space == Space::Exchange;
  }

  Value* to_register(Value* stored, ScalarType type) {
    return type == ScalarType::Bool ? builder_.CreateIsNotNull(stored) : stored;
  }

  Value* to_memory(Value* value) {
    return value->getType()->isIntegerTy(1) ? builder_.CreateZExt(value, builder_.getInt8Ty()) : value;
  }

  Value* load(const Instruction& access, Value* index) {
    if (is_variable(kernel_[access.memory]))
      return builder_.CreateLoad(register_type(context_, access.type), bases_[index_of(access.memory)]);
    return to_register(builder_.CreateAlignedLoad(memory_type(context_, access.type), address(access, index),
                                                  llvm::Align(size_of(access.type)), is_volatile(access)),
                       access.type);
  }

  Value* store(const Instruction& access, Value* index, Value* value) {
    // Pointers have no element type, so LLVM's verifier would let this pass.
    if (value->getType() != register_type(context_, access.type))
      fail(fmt::format("it stores {} to a memory of {}", name_of(kernel_[access.operands[1]].type),
                       name_of(access.type)));
    if (is_variable(kernel_[access.memory]))
      return builder_.CreateStore(value, bases_[index_of(access.memory)]);
    Value* pointer = address(access, index);
    return hinted(access,
                  builder_.CreateAlignedStore(to_memory(value), pointer, llvm::Align(size_of(access.type)),
                                              is_volatile(access)));
  }

  Value* hinted(const Instruction& access, llvm::StoreInst* result) {
    if (access.hint == ir::Hint::Streaming && !dialect_.is_gpu())
      result->setMetadata(llvm::LLVMContext::MD_nontemporal,
                          llvm::MDNode::get(context_, llvm::ConstantAsMetadata::get(builder_.getInt32(1))));
    return result;
  }

  llvm::Align vector_alignment(const Instruction& access) const {
    return llvm::Align(std::uint64_t{dialect_.is_gpu() ? access.width : 1U} * size_of(access.type));
  }

  Packing prepare_vector(const Instruction& access) {
    if (!std::has_single_bit(access.width))
      fail(fmt::format("it has no vectors of {} elements", access.width));
    const Packing packing(context_, access);
    if (auto* array = llvm::dyn_cast<llvm::AllocaInst>(bases_[index_of(access.memory)]))
      array->setAlignment(std::max(array->getAlign(), llvm::Align(packing.bytes)));
    return packing;
  }

  Value* load_vector(const Instruction& access, Value* index) {
    const Packing packing = prepare_vector(access);
    return builder_.CreateAlignedLoad(packing.whole, address(access, index), vector_alignment(access),
                                      is_volatile(access));
  }

  Value* extract(const Instruction& instruction, Value* vector) {
    const Packing packing(context_, kernel_[instruction.operands[0]]);
    const auto position = static_cast<unsigned>(instruction.immediate);
    Value* part = vector;
    if (packing.whole->isVectorTy()) part = builder_.CreateExtractElement(part, packing.word_of(position));
    if (packing.elements_per_word > 1)
      part = builder_.CreateTrunc(builder_.CreateLShr(part, packing.shift_of(position)), packing.element);
    return to_register(part, instruction.type);
  }

  Value* store_vector(const Instruction& access, Value* index, Operands elements) {
    const Packing packing = prepare_vector(access);
    Value* whole = llvm::PoisonValue::get(packing.whole);
    for (unsigned first = 0; first < elements.size(); first += packing.elements_per_word) {
      Value* word = builder_.CreateZExt(to_memory(elements[first]), packing.word);
      for (unsigned i = first + 1; i < first + packing.elements_per_word; ++i)
        word = builder_.CreateOr(
            word, builder_.CreateShl(builder_.CreateZExt(elements[i], packing.word), packing.shift_of(i)));
      whole = packing.whole->isVectorTy() ? builder_.CreateInsertElement(whole, word, packing.word_of(first))
                                          : word;
    }
    return hinted(access, builder_.CreateAlignedStore(whole, address(access, index), vector_alignment(access),
                                                      is_volatile(access)));
  }

  BasicBlock* new_block(const char* name) { return BasicBlock::Create(context_, name, function_); }

  /// Blocks are made before their turn, and are moved here so that the text reads in order.
  void continue_in(BasicBlock* block) {
    block->moveAfter(builder_.GetInsertBlock());
    builder_.SetInsertPoint(block);
  }

  const Construct& innermost(Opcode opcode) const {
    const bool needs_if = opcode == Opcode::Else || opcode == Opcode::EndIf;
    if (open_.empty() || (open_.back().branch != nullptr) != needs_if)
      fail(fmt::format("{} is not directly inside its {}", name_of(opcode), needs_if ? "If" : "Loop"));
    return open_.back();
  }

  void control_flow(const Instruction& instruction, Operands operands) {
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::If) {
      BasicBlock* arm = new_block("then");
      BasicBlock* exit = new_block("end_if");
      llvm::MDNode* weights = instruction.hint == ir::Hint::Unlikely
                                  ? llvm::MDBuilder(context_).createUnlikelyBranchWeights()
                                  : nullptr;
      open_.push_back({.branch = builder_.CreateCondBr(operands[0], arm, exit, weights), .exit = exit});
      continue_in(arm);
    } else if (opcode == Opcode::Loop) {
      open_.push_back({.header = new_block("loop"), .exit = new_block("end_loop")});
      builder_.CreateBr(open_.back().header);
      continue_in(open_.back().header);
    } else if (const Construct construct = innermost(opcode); opcode == Opcode::Else) {
      BasicBlock* arm = new_block("else");
      construct.branch->setSuccessor(1, arm);
      builder_.CreateBr(construct.exit);
      continue_in(arm);
    } else if (opcode == Opcode::While) {
      BasicBlock* body = new_block("body");
      builder_.CreateCondBr(operands[0], body, construct.exit);
      continue_in(body);
    } else {
      builder_.CreateBr(opcode == Opcode::EndLoop ? construct.header : construct.exit);
      continue_in(construct.exit);
      open_.pop_back();
    }
  }

  const ir::Function& kernel_;
  Dialect& dialect_;
  llvm::Module& module_;
  llvm::LLVMContext& context_;
  IrBuilder builder_;
  llvm::Function* function_ = nullptr;
  unsigned buffer_count_ = 0;
  /// By `MemoryId` and by `ValueId`.
  std::vector<Value*> bases_;
  std::vector<Value*> values_;
  std::vector<Construct> open_;
};

}  // namespace

llvm::Function& lower(const ir::Function& kernel, Dialect& dialect, llvm::Module& module) {
  return Lowering(kernel, dialect, module).run();
}

}  // namespace skel::codegen
