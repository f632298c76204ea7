#pragma once

#include <cstdint>

#include "compiler/codegen/dialect.hpp"

// Rounding to whole numbers and to 16-bit floats, in a form that suits any target. The floats are held as
// `i16`, since not every target has their types.
namespace skel::codegen {

enum class Rounding : std::uint8_t { Default, ToNearest, ToZero, Up, Down };

llvm::Value* round_to_whole(IrBuilder& builder, llvm::Value* value, Rounding rounding);

llvm::Value* half_to_float(IrBuilder& builder, llvm::Value* bits);
/// From a `float` or a `double`.
llvm::Value* to_half(IrBuilder& builder, llvm::Value* value, Rounding rounding);
/// From a `float`, to nearest.
llvm::Value* to_bfloat(IrBuilder& builder, llvm::Value* value);

}  // namespace skel::codegen
