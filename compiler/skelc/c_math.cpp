#include "compiler/skelc/c_math.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace skel::skelc {
namespace {

using llvm::StringRef;
using llvm::Value;

constexpr llvm::StringLiteral shared_names[] = {
    "acos",   "acosh",     "asin",  "asinh", "atan", "atan2", "atanh", "cbrt",   "ceil",     "copysign",
    "cos",    "cosh",      "erf",   "erfc",  "exp",  "exp10", "exp2",  "expm1",  "fabs",     "fdim",
    "floor",  "fma",       "fmax",  "fmin",  "fmod", "frexp", "hypot", "ilogb",  "ldexp",    "log",
    "lgamma", "log10",     "log1p", "log2",  "logb", "modf",  "pow",   "remquo", "rint",     "round",
    "sin",    "nextafter", "sinh",  "sqrt",  "tan",  "tanh",  "trunc", "tgamma", "remainder"};

std::optional<std::string> name_in_opencl(StringRef name) {
  if (llvm::is_contained(shared_names, name)) return name.str();
  const StringRef other = llvm::StringSwitch<StringRef>(name)
                              .Cases("nearbyint", "lrint", "llrint", "rint")
                              .Cases("lround", "llround", "round")
                              .Case("scalbn", "ldexp")
                              .Case("powi", "pown")
                              .Case("cabs", "hypot")
                              .Default("");
  return other.empty() ? std::nullopt : std::optional(other.str());
}

/// As C++ mangles it.
std::string symbol_for(const std::string& name, llvm::ArrayRef<Value*> arguments) {
  const char* const real = arguments.front()->getType()->isFloatTy() ? "f" : "d";
  std::string symbol = fmt::format("_Z{}{}", name.size(), name);
  for (const Value* argument : arguments) {
    const llvm::Type* type = argument->getType();
    if (type->isPointerTy()) symbol += 'P';
    symbol += type->isFloatingPointTy() || name == "modf" ? real : "i";
  }
  return symbol;
}

Value* call_built_in(llvm::CallInst& call, const std::string& name) {
  llvm::IRBuilder<> builder(&call);
  llvm::SmallVector<Value*> arguments(call.args());
  if (arguments.front()->getType()->isVectorTy())  // A complex<float> comes in one register.
    arguments = {builder.CreateExtractElement(arguments[0], 0UL),
                 builder.CreateExtractElement(arguments[0], 1)};
  // LLVM's frexp returns the exponent too.
  Value* exponent = nullptr;
  if (call.getType()->isStructTy()) {
    llvm::BasicBlock& entry = call.getFunction()->getEntryBlock();
    exponent =
        arguments.emplace_back(llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(builder.getInt32Ty()));
  }

  llvm::SmallVector<llvm::Type*> parameters;
  for (const Value* argument : arguments) parameters.push_back(argument->getType());
  llvm::Type* type = name == "ilogb" ? call.getType() : parameters.front();
  Value* result = builder.CreateCall(
      call.getModule()->getOrInsertFunction(symbol_for(name, arguments),
                                            llvm::FunctionType::get(type, parameters, /*isVarArg=*/false)),
      arguments);
  if (exponent == nullptr)
    return type == call.getType() ? result : builder.CreateFPToSI(result, call.getType());
  Value* pair = builder.CreateInsertValue(llvm::PoisonValue::get(call.getType()), result, 0);
  return builder.CreateInsertValue(pair, builder.CreateLoad(builder.getInt32Ty(), exponent), 1);
}

}  // namespace

std::optional<std::string> built_in_for(const llvm::Function& declaration) {
  if (declaration.arg_empty() || !declaration.getArg(0)->getType()->isFPOrFPVectorTy()) return std::nullopt;
  StringRef name = declaration.getName();
  if (name.consume_front("llvm."))
    name = name.split('.').first;
  else if (declaration.getArg(0)->getType()->getScalarType()->isFloatTy())
    name.consume_back("f");
  return name_in_opencl(name);
}

void replace_with_built_in(llvm::Function& declaration, const std::string& name) {
  for (llvm::User* user : llvm::make_early_inc_range(declaration.users())) {
    auto& call = *llvm::cast<llvm::CallInst>(user);
    call.replaceAllUsesWith(call_built_in(call, name));
    call.eraseFromParent();
  }
  declaration.eraseFromParent();
}

}  // namespace skel::skelc
