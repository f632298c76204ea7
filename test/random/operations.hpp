#pragma once

#include <array>
#include <span>

#include "test/random/script.hpp"

namespace skel::test {

using Operands = std::array<Value, 3>;

enum class Role : std::uint8_t {
  Source,   ///< Reads no operand.
  Exact,    ///< Has the same bits on every device.
  Inexact,  ///< Is compared within a tolerance, so no step reads it.
};

/// One kind of step. To test a new feature, add a row to one of the tables below.
struct Operation {
  /// Takes operands of any types and shapes: it adapts them, or else returns the first.
  Value (*record)(Script& script, const Operands& operands);
  /// How often it is picked, relative to the others.
  int weight;
  Role role = Role::Exact;
};

std::span<const Operation> array_operations();
std::span<const Operation> reducing_operations();
std::span<const Operation> irregular_operations();
std::span<const Operation> skeleton_operations();
std::span<const Operation> mode_operations();

}  // namespace skel::test
