#include "compiler/codegen/groups/signature.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/codegen/dialect.hpp"

namespace skel::codegen::groups {
namespace {

using namespace llvm;

PointerType* local_pointer(LLVMContext& context) {
  return PointerType::get(context, index_of(AddressSpace::Shared));
}

Function* declare(Module& module, ArrayRef<Type*> parameters, StringRef name) {
  auto* type = FunctionType::get(Type::getVoidTy(module.getContext()), parameters, /*isVarArg=*/false);
  Function* function = Function::Create(type, GlobalValue::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  // Some processors are tuned for half their width, for the sake of programs that are mostly scalar.
  function->addFnAttr("prefer-vector-width", "512");
  return function;
}

/// Fails if the pointer is used for anything but reading.
bool collect_reads(Value& pointer, SmallVectorImpl<Instruction*>& reads) {
  return all_of(pointer.users(), [&](User* user) {
    if (isa<GetElementPtrInst>(user)) return collect_reads(*user, reads);
    reads.push_back(cast<Instruction>(user));
    const auto* copy = dyn_cast<MemTransferInst>(user);
    return isa<LoadInst>(user) || (copy && copy->getRawDest() != &pointer);
  });
}

/// A struct is read where the caller has it, aligned or not, unless work-items may change their own copies.
Value* receive_struct(IRBuilder<>& builder, Argument& parameter, Value* bytes) {
  if (SmallVector<Instruction*> reads; collect_reads(parameter, reads)) {
    for (Instruction* read : reads) {
      if (auto* load = dyn_cast<LoadInst>(read)) {
        load->setAlignment(Align(1));
      } else {
        cast<MemTransferInst>(read)->setSourceAlignment(Align(1));
      }
    }
    return bytes;
  }
  const DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  Type* type = parameter.getParamByValType();
  AllocaInst* copy = builder.CreateAlloca(type);
  copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
  builder.CreateMemCpy(copy, copy->getAlign(), bytes, Align(1), layout.getTypeAllocSize(type));
  return copy;
}

std::uint64_t place_local_variables(IRBuilder<>& builder, Value* local_memory) {
  Module& module = *builder.GetInsertBlock()->getModule();
  SmallVector<Constant*> variables;
  for (GlobalVariable& variable : module.globals())
    if (variable.getType() == local_memory->getType()) variables.push_back(&variable);
  convertUsersOfConstantsToInstructions(variables);

  std::uint64_t size = 0;
  for (Constant* constant : variables) {
    auto* variable = cast<GlobalVariable>(constant);
    const std::uint64_t offset = alignTo(size, array_alignment);
    size = offset + module.getDataLayout().getTypeAllocSize(variable->getValueType());
    variable->removeDeadConstantUsers();
    variable->replaceAllUsesWith(builder.CreateInBoundsPtrAdd(local_memory, builder.getInt64(offset)));
    variable->eraseFromParent();
  }
  return size;
}

}  // namespace

Body make_body(Function& kernel) {
  IRBuilder<> builder(kernel.getContext());
  SmallVector<Type*> parameters(kernel.getFunctionType()->params());
  const unsigned count = parameters.size();
  parameters.append({builder.getInt32Ty(), local_pointer(kernel.getContext()), builder.getPtrTy()});
  parameters.append(place_words, builder.getInt64Ty());
  Function* function = declare(*kernel.getParent(), parameters, "skel.body");
  Body body{function, count, function->getArg(count), function->getArg(count + 1),
            function->getArg(count + 2)};
  append_range(body.place, make_pointer_range(drop_begin(function->args(), count + 3)));

  // A block of its own, because constants that use local variables become instructions at their uses.
  BasicBlock* entry = BasicBlock::Create(kernel.getContext(), "", function);
  BasicBlock* first = &kernel.getEntryBlock();
  function->splice(function->end(), &kernel);
  builder.SetInsertPoint(entry);
  builder.SetInsertPoint(builder.CreateBr(first));
  for (Instruction& instruction : make_early_inc_range(*first))
    if (isa<AllocaInst>(instruction)) instruction.moveBefore(entry->getTerminator());
  for (Argument& parameter : kernel.args()) {
    Value* argument = function->getArg(parameter.getArgNo());
    parameter.replaceAllUsesWith(parameter.hasByValAttr() ? receive_struct(builder, parameter, argument)
                                                          : argument);
  }
  kernel.eraseFromParent();
  body.local_bytes = place_local_variables(builder, body.local_memory);
  return body;
}

Function& make_entry(const Body& body, const Layout& layout, const runtime::KernelSignature& signature) {
  IRBuilder<> builder(body.function->getContext());
  Type* pointer = builder.getPtrTy();
  Type* word = builder.getInt64Ty();
  Function* entry =
      declare(*body.function->getParent(), {pointer, pointer, body.local_memory->getType(), pointer},
              runtime::group_entry_name);
  // No barrier is left, so this cannot move an access across one.
  for (Argument& parameter : entry->args()) parameter.addAttr(Attribute::NoAlias);
  entry->splice(entry->begin(), body.function);
  builder.SetInsertPointPastAllocas(entry);
  const auto load_word = [&](Type* type, unsigned array, unsigned index) {
    return builder.CreateLoad(type, builder.CreateConstGEP1_64(word, entry->getArg(array), index));
  };

  for (unsigned index = 0; index < body.kernel_parameters; ++index) {
    Argument* parameter = body.function->getArg(index);
    Type* type = parameter->getType();
    Value* argument = nullptr;
    if (signature.parameters.at(index).passing == runtime::Passing::Local) {
      argument = builder.CreateInBoundsPtrAdd(entry->getArg(2), load_word(word, 0, index));
    } else if (type->isPointerTy()) {
      argument = load_word(type, 0, index);
    } else {
      argument = builder.CreateAlignedLoad(type, load_word(pointer, 0, index), Align(1));
    }
    parameter->replaceAllUsesWith(argument);
  }
  SmallVector<Value*, place_words> place;
  for (unsigned index = 0; index < place_words; ++index)
    body.place[index]->replaceAllUsesWith(place.emplace_back(load_word(word, 1, index)));
  body.vector->replaceAllUsesWith(count_vectors(builder, layout, place));
  body.local_memory->replaceAllUsesWith(entry->getArg(2));
  body.private_memory->replaceAllUsesWith(entry->getArg(3));
  body.function->eraseFromParent();
  return *entry;
}

}  // namespace skel::codegen::groups
