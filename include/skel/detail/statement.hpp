#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "skel/detail/handle.hpp"
#include "skel/detail/ops.hpp"
#include "skel/device.hpp"
#include "skel/extent.hpp"

namespace skel::graph {
struct Tape;
}

// An expression is a tree of operations, which is only a type, and flat arrays of its leaves.
namespace skel::detail {

template <Op op, ScalarType type, class... Children>
struct Term {
  static constexpr std::size_t length = (std::size_t{1} + ... + Children::length);
  static constexpr std::size_t arrays = (std::size_t{op == Op::Array} + ... + Children::arrays);
  static constexpr std::size_t scalars = (std::size_t{op == Op::Scalar} + ... + Children::scalars);

  static constexpr void write(TapeEntry*& out) {
    (Children::write(out), ...);
    *out++ = {op, type};
  }
};

template <class Tree>
inline constexpr auto tape_entries = [] {
  std::array<TapeEntry, Tree::length> entries{};
  TapeEntry* out = entries.data();
  Tree::write(out);
  return entries;
}();

/// The shape and device of an expression, without a copy of either: `model` is one of its arrays, or,
/// when each operand is broadcast along some axis, a node that `owned` keeps for the purpose.
struct Frame {
  Frame() = default;
  Frame(const Frame&) = default;
  Frame(Frame&& other) noexcept : model(std::exchange(other.model, nullptr)), owned(std::move(other.owned)) {}
  Frame& operator=(Frame other) noexcept {
    model = other.model;
    owned = std::move(other.owned);
    return *this;
  }

  const graph::Node* model = nullptr;
  Handle owned;
};

/// Appends the operands of one operation to a new expression, checking that shapes and devices agree.
/// It is out of line so that an operator costs the user's compiler a few calls.
struct LeafWriter {
  void add_array(const Handle& array, ScalarType type);
  void add_array(Handle&& array, ScalarType type);
  /// Moves from the parts of an expression.
  void add_expression(Frame& part, std::span<Handle> part_arrays, std::span<const Bits> part_scalars);
  void add_scalar(Bits value) { *scalars++ = value; }

  const char* operation;
  Frame& frame;
  Handle* arrays;
  Bits* scalars;
};

namespace untyped {

const graph::Tape& intern(std::span<const TapeEntry> entries);
/// Moves from `arrays`.
Handle record(const graph::Tape& tape, const Frame& frame, std::span<Handle> arrays,
              std::span<const Bits> scalars);

}  // namespace untyped
}  // namespace skel::detail
