#pragma once

#include <span>
#include <vector>

#include "compiler/ir/builder.hpp"

// The states of `Reducer::Binned` in a kernel. The top is an i32 here, and the limbs are i64.
namespace skel::schedule::binned {

using State = std::vector<ir::Value>;

/// The digits of this many terms have a sum that fits 32 bits.
inline constexpr std::size_t longest_run = 256;

State empty(ir::Builder& builder, std::size_t words);
State merge(std::span<const ir::Value> a, std::span<const ir::Value> b);

/// Adds floats, at about 15 instructions each and 60 for all of them together.
State add(std::span<const ir::Value> state, std::span<const ir::Value> terms);

}  // namespace skel::schedule::binned
