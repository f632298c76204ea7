#pragma once

#include <string_view>

#include "compiler/codegen/dialect.hpp"
#include "skel/math_mode.hpp"

namespace skel::frontend {

/// How symbols spell each `ScalarType`.
inline constexpr std::string_view type_codes = "bcsilhtjmfd";

/// One overload of a built-in function, whose body is to be written.
struct BuiltIn {
  llvm::StringRef name;
  /// The number type that its first parameter is, holds or points at, and its count in a vector.
  ScalarType type = ScalarType::Bool;
  unsigned length = 1;
  llvm::SmallVector<llvm::Value*> arguments;
  llvm::Type* result = nullptr;
  Math mode = Math::precise;
};

/// Each of these emits a body and gives its result, which for `void` is any value. If the function is not
/// of its family, it emits nothing and gives null.
llvm::Value* emit_work_item_function(codegen::IrBuilder& builder, const BuiltIn& call);
llvm::Value* emit_memory_function(codegen::IrBuilder& builder, const BuiltIn& call);
llvm::Value* emit_scalar_math(codegen::IrBuilder& builder, const BuiltIn& call);

/// Element `i` of a vector. A scalar stands for all of them.
inline llvm::Value* element_of(codegen::IrBuilder& builder, llvm::Value* value, unsigned i) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, i) : value;
}

inline unsigned length_of(const llvm::Type* type) {
  return type->isVectorTy() ? llvm::cast<llvm::FixedVectorType>(type)->getNumElements() : 1;
}

/// A vector or a scalar of that type, from `element(i)`.
llvm::Value* from_elements(codegen::IrBuilder& builder, llvm::Type* type, const auto& element) {
  if (!type->isVectorTy()) return element(0U);
  llvm::Value* vector = llvm::PoisonValue::get(type);
  for (unsigned i = 0; i < length_of(type); ++i) vector = builder.CreateInsertElement(vector, element(i), i);
  return vector;
}

}  // namespace skel::frontend
