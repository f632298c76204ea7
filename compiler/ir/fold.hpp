#pragma once

#include <optional>

#include "compiler/ir/builder.hpp"

namespace skel::ir {

/// An existing value or a constant that equals `instruction`, if integer arithmetic shows one.
///
/// LLVM would find these too, but schedules are written for the general case and rely on constant
/// conditions to drop whole branches before LLVM has to spend time on them. Floats are left alone.
std::optional<Value> fold(Builder& builder, const Instruction& instruction);

}  // namespace skel::ir
