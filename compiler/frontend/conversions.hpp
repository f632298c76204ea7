#pragma once

#include "compiler/codegen/rounding.hpp"

// OpenCL's conversions between scalars, with its four roundings.
namespace skel::frontend {

using codegen::Rounding;

/// From the end of a name such as `convert_int_rtp`.
Rounding rounding_of(llvm::StringRef name);

struct Conversion {
  ScalarType from;
  ScalarType to;
  Rounding rounding = Rounding::Default;
  bool saturates = false;
};

llvm::Value* convert(codegen::IrBuilder& builder, llvm::Value* value, Conversion conversion);

}  // namespace skel::frontend
