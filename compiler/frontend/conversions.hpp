#pragma once

#include <cstdint>

#include "compiler/codegen/dialect.hpp"

// OpenCL's conversions between scalars, with its four roundings.
namespace skel::frontend {

enum class Rounding : std::uint8_t { Default, ToNearest, ToZero, Up, Down };

/// From the end of a name such as `convert_int_rtp`.
Rounding rounding_of(llvm::StringRef name);

struct Conversion {
  ScalarType from;
  ScalarType to;
  Rounding rounding = Rounding::Default;
  bool saturates = false;
};

llvm::Value* convert(codegen::IrBuilder& builder, llvm::Value* value, Conversion conversion);

/// A `half` is held as an `i16`, since not every target has the type.
llvm::Value* half_to_float(codegen::IrBuilder& builder, llvm::Value* bits);
/// From a `float` or a `double`.
llvm::Value* to_half(codegen::IrBuilder& builder, llvm::Value* value, Rounding rounding);

}  // namespace skel::frontend
