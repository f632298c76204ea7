#include "compiler/frontend/callee.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SHA256.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/codegen/dialect.hpp"
#include "compiler/codegen/passes.hpp"
#include "compiler/codegen/widen/prepare.hpp"
#include "compiler/frontend/effects.hpp"
#include "compiler/frontend/flatten.hpp"

namespace skel::frontend {
namespace {

using codegen::IrBuilder;
using codegen::Pass;
using llvm::Value;
using runtime::Passing;

// Unrolling turns small private arrays into registers.
constexpr std::array simplification{Pass::Promote,         Pass::MergeDuplicates, Pass::SimplifyBranches,
                                    Pass::HoistFromLoops,  Pass::Unroll,          Pass::SimplifyBranches,
                                    Pass::MergeDuplicates, Pass::Promote,         Pass::MergeDuplicates,
                                    Pass::SimplifyBranches};
constexpr std::array after_splitting{Pass::Promote, Pass::MergeDuplicates, Pass::SimplifyBranches};

/// On the CPU each lane's copy lies on the stack.
constexpr std::uint64_t most_private_bytes = 8192;

bool add_parts(std::vector<Part>& parts, Passing passing, const Type& type, std::uint32_t offset) {
  if (parts.size() > graph::most_callee_parameters || (!parts.empty() && parts.back().offset >= offset))
    return false;
  if (passing != Passing::Value) {
    parts.push_back({offset, type.value.scalar.value_or(ScalarType::U8), /*is_array=*/true});
    return passing == Passing::Global;
  }
  for (std::uint32_t i = 0; i < type.length; ++i) {
    if (type.value.scalar) parts.push_back({offset + i * size_of(*type.value.scalar), *type.value.scalar});
    for (const Field& field : type.fields)
      if (!add_parts(parts, field.passing, field.type, offset + i * field.type.value.size + field.offset))
        return false;
  }
  return type.value.scalar || !type.fields.empty();
}

std::optional<Obstacle> find_side_effect(const Effects& effects) {
  if (effects.writes_global_memory) return Obstacle{"it writes to global memory"};
  if (effects.uses_local_memory) return Obstacle{"it uses local memory"};
  if (effects.has_barriers) return Obstacle{"it has a barrier"};
  if (effects.asks_position) return Obstacle{"it calls get_global_id or another work-item function"};
  return std::nullopt;
}

class Wrapper {
 public:
  Wrapper(llvm::Function& inner, const Definition& definition)
      : inner_(inner), definition_(definition), builder_(inner.getContext()) {}

  llvm::Function& build(std::span<const std::vector<Part>> parameters, std::span<const Part> results) {
    llvm::SmallVector<llvm::Type*> taken;
    llvm::SmallVector<llvm::Type*> given;
    for (const std::vector<Part>& parts : parameters)
      for (const Part& part : parts) taken.push_back(type_of(part));
    for (const Part& part : results) given.push_back(type_of(part));
    auto* tuple_type = llvm::StructType::get(builder_.getContext(), given);
    auto* outer = llvm::Function::Create(llvm::FunctionType::get(tuple_type, taken, /*isVarArg=*/false),
                                         llvm::GlobalValue::InternalLinkage, "callee", inner_.getParent());
    builder_.SetInsertPoint(llvm::BasicBlock::Create(builder_.getContext(), "", outer));

    llvm::SmallVector<Value*> arguments;
    llvm::Argument* next = outer->arg_begin();
    for (llvm::Argument& parameter : inner_.args()) {
      parameter.removeAttr(llvm::Attribute::NoAlias);
      arguments.push_back(join(parameter, parameters[parameter.getArgNo()], next));
      next += parameters[parameter.getArgNo()].size();
    }
    llvm::CallInst* call = builder_.CreateCall(&inner_, arguments);
    Value* tuple = llvm::PoisonValue::get(tuple_type);
    for (unsigned k = 0; Value * part : split(call, results))
      tuple = builder_.CreateInsertValue(tuple, part, k++);
    builder_.CreateRet(tuple);
    llvm::InlineFunctionInfo inlining;
    llvm::InlineFunction(*call, inlining, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
    return *outer;
  }

 private:
  llvm::Type* type_of(const Part& part) {
    return part.is_array ? builder_.getPtrTy(index_of(codegen::AddressSpace::Global))
                         : codegen::register_type(builder_.getContext(), part.type);
  }

  llvm::AllocaInst* allocate(llvm::Type* type, const Type& described) {
    llvm::BasicBlock* entry = builder_.GetInsertBlock();
    llvm::AllocaInst* memory = IrBuilder(entry, entry->begin()).CreateAlloca(type);
    memory->setAlignment(std::max(memory->getAlign(), llvm::Align(described.value.alignment)));
    return memory;
  }

  Value* place(Value* memory, const Part& part) {
    return builder_.CreatePtrAdd(memory, builder_.getInt64(part.offset));
  }

  Value* join(const llvm::Argument& parameter, std::span<const Part> parts, llvm::Argument* values) {
    const bool is_struct = parameter.hasByValAttr();
    if (!is_struct && parts.size() == 1) return values;
    Value* memory = allocate(is_struct ? parameter.getParamByValType() : parameter.getType(),
                             definition_.parameters[parameter.getArgNo()].type);
    for (const Part& part : parts) {
      Value* value = values++;
      if (value->getType()->isIntegerTy(1)) value = builder_.CreateZExt(value, builder_.getInt8Ty());
      builder_.CreateAlignedStore(value, place(memory, part), llvm::Align(1));
    }
    return is_struct ? memory : builder_.CreateLoad(parameter.getType(), memory);
  }

  llvm::SmallVector<Value*> split(Value* whole, std::span<const Part> parts) {
    if (whole->getType() == type_of(parts.front())) return {whole};
    Value* memory = allocate(whole->getType(), definition_.result);
    builder_.CreateStore(whole, memory);
    llvm::SmallVector<Value*> values;
    for (const Part& part : parts) {
      Value* value = builder_.CreateAlignedLoad(codegen::memory_type(builder_.getContext(), part.type),
                                                place(memory, part), llvm::Align(1));
      values.push_back(part.type == ScalarType::Bool ? builder_.CreateIsNotNull(value) : value);
    }
    return values;
  }

  llvm::Function& inner_;
  const Definition& definition_;
  IrBuilder builder_;
};

std::uint64_t private_bytes(const llvm::Function& function) {
  std::uint64_t bytes = 0;
  for (const llvm::Instruction& instruction : function.getEntryBlock())
    if (const auto* memory = llvm::dyn_cast<llvm::AllocaInst>(&instruction))
      bytes += function.getDataLayout().getTypeAllocSize(memory->getAllocatedType());
  return bytes;
}

/// Whether it reads the same addresses, whatever its arguments.
bool reads_fixed_places(const llvm::Function& function) {
  return llvm::all_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    if (!instruction.mayReadOrWriteMemory()) return true;
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    return load != nullptr && load->getParent()->isEntryBlock() &&
           llvm::isa<llvm::Argument, llvm::GlobalVariable>(
               load->getPointerOperand()->stripInBoundsConstantOffsets());
  });
}

}  // namespace

std::optional<std::vector<Part>> parts_of(const Type& type, Passing passing) {
  std::vector<Part> parts;
  if (!add_parts(parts, passing, type, 0)) return std::nullopt;
  return parts;
}

std::variant<graph::Callee, Obstacle> make_callee(llvm::Function& function, const Definition& definition,
                                                  const Effects& effects) {
  if (std::optional<Obstacle> obstacle = find_side_effect(effects)) return *obstacle;
  graph::Callee callee{.name = definition.name};
  std::vector<std::vector<Part>> parameters;
  for (const FunctionParameter& parameter : definition.parameters) {
    std::optional<std::vector<Part>> parts = parts_of(parameter.type, parameter.passing);
    if (!parts)
      return Obstacle{fmt::format("its parameter {} is not made of up to {} numbers and __global pointers",
                                  parameters.size() + 1, graph::most_callee_parameters)};
    for (const Part& part : *parts) callee.parameters.push_back({part.type, part.is_array});
    parameters.push_back(std::move(*parts));
  }
  if (callee.parameters.size() > graph::most_callee_parameters)
    return Obstacle{fmt::format("it takes over {} numbers", graph::most_callee_parameters)};
  const std::optional<std::vector<Part>> results = parts_of(definition.result);
  if (!results || results->size() > graph::most_callee_results ||
      std::ranges::any_of(*results, &Part::is_array))
    return Obstacle{fmt::format("its result is not made of 1 to {} numbers", graph::most_callee_results)};
  for (const Part& part : *results) callee.results.push_back(part.type);

  llvm::Function& wrapper = Wrapper(function, definition).build(parameters, *results);
  codegen::run_passes(wrapper, simplification, nullptr);
  // No target wants vectors or structs in a kernel that skel schedules.
  codegen::prepare_for_widening(wrapper);
  codegen::run_passes(wrapper, after_splitting, nullptr);
  codegen::verify(wrapper, "wrapping");
  if (private_bytes(wrapper) > most_private_bytes)
    return Obstacle{fmt::format("its variables take {} bytes, and the limit is {}", private_bytes(wrapper),
                                most_private_bytes)};

  for (const llvm::Argument& argument : wrapper.args())
    callee.parameters[argument.getArgNo()].is_used = !argument.use_empty();
  const Summary summary = summarize(wrapper);
  callee.cost = summary.cost;
  callee.has_loops = summary.has_loops;
  callee.is_total = !summary.has_loops && reads_fixed_places(wrapper);
  callee.has_private_arrays = private_bytes(wrapper) != 0;
  callee.bitcode = extract_bitcode(wrapper);
  callee.digest = llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(callee.bitcode)), true);
  return callee;
}

}  // namespace skel::frontend
