#include "compiler/frontend/built_ins.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include "compiler/frontend/built_in.hpp"
#include "compiler/frontend/embedded.hpp"

namespace skel::frontend {
namespace {

using codegen::IrBuilder;
using llvm::Value;

constexpr std::array<llvm::StringLiteral, 8> geometric_functions{
    "cross", "distance", "dot", "fast_distance", "fast_length", "fast_normalize", "length", "normalize"};

/// A mangled name, such as `_Z3powDv4_fS_`: `pow` of a vector of four floats, and that type again.
struct Symbol {
  explicit Symbol(llvm::StringRef text) {
    std::size_t size = 0;
    if (!text.consume_front("_Z") || text.consumeInteger(10, size)) return;
    name = text.take_front(size);
    for (text = text.substr(size); !text.empty();) read_part(text);
  }

  /// The overload that takes elements in place of vectors.
  std::string scalar_form() const {
    return fmt::format("_Z{}{}{}", name.size(), name.str(), scalar_parameters);
  }

  llvm::StringRef name;
  /// The first number type, and the length of the first vector.
  std::optional<ScalarType> type;
  unsigned length = 1;
  std::string scalar_parameters;

 private:
  void read_part(llvm::StringRef& text) {
    std::size_t size = text.starts_with("U3AS") ? 5 : 1;
    if (unsigned count = 0; text.consume_front("Dv") && !text.consumeInteger(10, count)) {
      if (length == 1) length = count;
    } else if (text.starts_with("S_")) {
      scalar_parameters += type_codes[index_of(type.value_or(ScalarType::Bool))];
      size = 2;
    } else {
      const std::size_t code = type_codes.find(text.front());
      if (!type && code != type_codes.npos) type = static_cast<ScalarType>(code);
      scalar_parameters += text.take_front(size);
    }
    text = text.substr(size);
  }
};

Value* shuffle(IrBuilder& builder, const BuiltIn& call) {
  const unsigned choices = call.length * (call.arguments.size() - 1);
  return from_elements(builder, call.result, [&](unsigned i) {
    Value* index = builder.CreateAnd(element_of(builder, call.arguments.back(), i), choices - 1);
    Value* chosen = element_of(builder, call.arguments[0], 0);
    for (unsigned choice = 1; choice < choices; ++choice) {
      Value* element = element_of(builder, call.arguments[choice / call.length], choice % call.length);
      chosen = builder.CreateSelect(
          builder.CreateICmpEQ(index, llvm::ConstantInt::get(index->getType(), choice)), element, chosen);
    }
    return chosen;
  });
}

/// Those whose vector forms are not their scalar forms repeated.
Value* emit_vector_function(IrBuilder& builder, const BuiltIn& call) {
  const auto& x = call.arguments;
  if (call.name == "shuffle" || call.name == "shuffle2") return shuffle(builder, call);
  if (call.name == "select")
    return builder.CreateSelect(call.length > 1 ? builder.CreateIsNeg(x[2]) : builder.CreateIsNotNull(x[2]),
                                x[1], x[0]);
  if (call.name != "any" && call.name != "all") return nullptr;
  Value* merged = element_of(builder, x[0], 0);
  for (unsigned i = 1; i < call.length; ++i)
    merged = builder.CreateBinOp(call.name == "any" ? llvm::Instruction::Or : llvm::Instruction::And, merged,
                                 element_of(builder, x[0], i));
  return builder.CreateZExt(builder.CreateIsNeg(merged), call.result);
}

/// Calls the scalar form for each element. A pointer is to a vector of further results.
Value* split_vectors(IrBuilder& builder, const BuiltIn& call, const Symbol& symbol) {
  if (!call.result->isVectorTy() || llvm::is_contained(geometric_functions, call.name)) return nullptr;
  const bool is_test = call.name.starts_with("is") || call.name == "signbit";
  llvm::Type* element = call.result->getScalarType();
  llvm::Type* pointee = symbol.scalar_parameters.ends_with('i') ? builder.getInt32Ty() : element;
  llvm::SmallVector<llvm::Type*> parameters;
  for (const Value* argument : call.arguments) parameters.push_back(argument->getType()->getScalarType());
  const llvm::FunctionCallee scalar_form = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbol.scalar_form(),
      llvm::FunctionType::get(is_test ? builder.getInt32Ty() : element, parameters, /*isVarArg=*/false));
  return from_elements(builder, call.result, [&](unsigned i) {
    llvm::SmallVector<Value*> arguments;
    for (Value* argument : call.arguments)
      arguments.push_back(argument->getType()->isPointerTy()
                              ? builder.CreateConstGEP1_64(pointee, argument, i)
                              : element_of(builder, argument, i));
    Value* result = builder.CreateCall(scalar_form, arguments);
    // In a vector, truth has all bits set.
    return is_test ? builder.CreateSExt(builder.CreateIsNotNull(result), element) : result;
  });
}

void define(llvm::Function& function, Math mode) {
  const Symbol symbol(function.getName());
  if (symbol.name.empty()) return;
  const BuiltIn call{.name = symbol.name,
                     .type = symbol.type.value_or(ScalarType::Bool),
                     .length = symbol.length,
                     .arguments = llvm::to_vector_of<Value*>(llvm::make_pointer_range(function.args())),
                     .result = function.getReturnType(),
                     .mode = mode};
  IrBuilder builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  Value* result = nullptr;
  for (const auto family : {emit_work_item_function, emit_memory_function, emit_vector_function})
    if (result == nullptr) result = family(builder, call);
  if (result == nullptr)
    result = call.length > 1 ? split_vectors(builder, call, symbol) : emit_scalar_math(builder, call);
  if (result == nullptr)
    function.deleteBody();
  else if (call.result->isVoidTy())
    builder.CreateRetVoid();
  else
    builder.CreateRet(result);
}

bool is_missing(const llvm::Function& function) {
  return function.isDeclaration() && function.getName().starts_with("_Z");
}

}  // namespace

void define_built_ins(llvm::Module& module, Math mode) {
  // What a body declares goes to the end of the list, and gets its turn.
  for (llvm::Function& function : module)
    if (is_missing(function)) define(function, mode);
}

void link_libclc(llvm::Module& module) {
  if (llvm::none_of(module, is_missing)) return;
  std::unique_ptr<llvm::Module> library = llvm::cantFail(
      llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(libclc_bitcode(), "libclc"), module.getContext()));
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded))
    throw CompileError("cannot link OpenCL's built-in functions");
}

}  // namespace skel::frontend
