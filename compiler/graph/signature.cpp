#include "compiler/graph/signature.hpp"

#include <algorithm>
#include <bit>
#include <type_traits>

#include "compiler/graph/callee.hpp"
#include "compiler/graph/trace.hpp"

namespace skel::graph {
namespace {

/// General code is right for extent 1 too.
bool is_unit(Extent extent) { return extent.hint() == 1 && !(extent.is_symbolic() && Trace::is_general()); }

Signature::NodeCode code_of(const Node& node) {
  Signature::NodeCode code{.kind = node.kind,
                           .type = node.type,
                           .rank = static_cast<std::uint8_t>(node.shape.rank()),
                           .operand_count = static_cast<std::uint8_t>(node.operands.size())};
  for (int axis = 0; const Extent extent : node.shape) code.units |= (is_unit(extent) ? 1 : 0) << axis++;
  switch (node.kind) {
    case Kind::Call:
    case Kind::Map: code.math = node.math; break;
    case Kind::View: code.variety = static_cast<std::uint8_t>(node.border); break;
    case Kind::Concat: code.variety = node.axis; break;
    case Kind::Stored: code.variety = node.is_fallible ? 1 : 0; break;
    case Kind::Reduce:
    case Kind::Scan:
    case Kind::Sort:
    case Kind::Scatter:
      code.math = node.math;
      code.variety = static_cast<std::uint8_t>(node.reducer);
      code.reduced = node.reduced;
      break;
    default: break;
  }
  return code;
}

/// Describes how `inner`'s axes lie in `outer`, and returns the axes of `inner` that are whole.
AxisSet describe_axes(Signature& signature, const Node& node, const Shape& outer, const Shape& inner) {
  AxisSet whole = 0;
  for (int axis = 0; const AxisMap& map : node.axes) {
    const Extent extent = outer[axis++];
    const bool moves = map.axis != no_axis;
    Signature::AxisCode code{.axis = map.axis};
    code.step = !moves || identical(map.step, 1) ? 1 : identical(map.step, -1) ? -1 : 0;
    code.is_whole = moves && code.step == 1 && identical(map.offset, 0) && identical(inner[map.axis], extent);
    code.has_offset = !code.is_whole && !(node.kind == Kind::View && is_unit(extent));
    signature.words.push_back(std::bit_cast<std::uint64_t>(code));
    if (code.has_offset) signature.parameters.push_back(map.offset);
    if (code.step == 0) signature.parameters.push_back(map.step);
    if (code.is_whole) whole |= 1 << map.axis;
  }
  return whole;
}

void describe_bytes(Signature& signature, std::span<const std::byte> bytes) {
  signature.words.push_back(bytes.size());
  const std::size_t first = signature.words.size();
  signature.words.resize(first + (bytes.size() + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(signature.words).subspan(first)).begin());
}

void describe_contents(Signature& signature, const Tape& tape) {
  static_assert(std::has_unique_object_representations_v<TapeEntry>);
  describe_bytes(signature, std::as_bytes(std::span(tape.entries)));
}

void describe_contents(Signature& signature, const Callee& callee) {
  describe_bytes(signature, std::as_bytes(std::span(callee.name)));
  describe_bytes(signature, std::as_bytes(std::span(callee.digest)));
  // Bitcode does not tell signed from unsigned.
  describe_bytes(signature, std::as_bytes(std::span(callee.results)));
  static_assert(std::has_unique_object_representations_v<Callee::Parameter>);
  describe_bytes(signature, std::as_bytes(std::span(callee.parameters)));
}

template <Signature::Naming naming>
void describe_node(Signature& signature, const Node& node) {
  const auto add_name = [&](const auto* named) {
    if constexpr (naming == Signature::Naming::ByAddress)
      signature.words.push_back(std::bit_cast<std::uint64_t>(named));
    else
      describe_contents(signature, *named);
  };
  const Signature::NodeCode code = code_of(node);
  signature.words.push_back(std::bit_cast<std::uint64_t>(code));
  for (const Handle& operand : node.operands) signature.words.push_back(operand->position);
  const auto add_extents = [&](AxisSet known) {
    for (int axis = 0; const Extent extent : node.shape)
      if (!contains(known | code.units, axis++)) signature.parameters.push_back(extent);
  };
  switch (node.kind) {
    case Kind::Constant:
      signature.parameters.emplace_back(node.scalars.front());
      add_extents(0);
      break;
    case Kind::Iota:
      signature.parameters.push_back(node.axes.front().offset);
      add_extents(0);
      break;
    case Kind::Stored:
    case Kind::Reshape:
    case Kind::Concat: add_extents(0); break;
    case Kind::Map:
      add_name(node.tape);
      for (const Bits scalar : node.scalars) signature.parameters.emplace_back(scalar);
      break;
    case Kind::View: add_extents(describe_axes(signature, node, node.operands[0]->shape, node.shape)); break;
    case Kind::Overlay: describe_axes(signature, node, node.shape, node.operands[1]->shape); break;
    case Kind::Gather:
      for (const AxisMap& map : node.axes)
        signature.words.push_back(
            std::bit_cast<std::uint64_t>(Signature::AxisCode{map.axis, 1, false, map.axis != no_axis}));
      break;
    case Kind::Scatter: add_extents(0); break;
    case Kind::Call: add_name(node.callee); [[fallthrough]];
    case Kind::Reduce:
    case Kind::Scan:
    case Kind::Variable:
    case Kind::Loop:
      signature.words.push_back(std::bit_cast<std::uint64_t>(
          Signature::RoleCode{node.component, node.scope, node.is_serial, node.is_sequential}));
      break;
    case Kind::Sort:
    case Kind::Check: break;
  }
}

}  // namespace

void Signature::describe(std::span<Node* const> nodes, std::span<Node* const> outputs, Naming naming) {
  words.clear();
  parameters.clear();
  words.push_back(nodes.size());
  if (naming == Naming::ByAddress)
    for (const Node* node : nodes) describe_node<Naming::ByAddress>(*this, *node);
  else
    for (const Node* node : nodes) describe_node<Naming::ByContents>(*this, *node);
  for (const Node* output : outputs)
    words.push_back(std::bit_cast<std::uint64_t>(OutputCode{output->position, output->is_fallible}));
}

}  // namespace skel::graph
