#include "compiler/reference/reference.hpp"

#include <unordered_map>

#include "compiler/reference/elementwise.hpp"
#include "compiler/reference/movement.hpp"
#include "compiler/reference/reduction.hpp"
#include "runtime/cpu/float_environment.hpp"

namespace skel::reference {
namespace {

using graph::Kind;
using graph::Node;

Values constant(const Node& node) {
  Values values{node.type, Layout::dense(node.shape), node.device->allocate(size_of(node.type))};
  values.layout.strides = {};
  values.store(0, node.scalars[0]);
  return values;
}

Values iota(const Node& node) {
  Values values{node.type, Layout::dense(node.shape)};
  values.layout.origin = node.axes[0].offset.hint();
  return values;
}

Values compute(const Node& node, std::span<const Values* const> operands, MapInterpreter& maps) {
  switch (node.kind) {
    case Kind::Stored: return {node.type, Layout::dense(node.shape), node.buffer};
    case Kind::Constant: return constant(node);
    case Kind::Iota: return iota(node);
    case Kind::Map: return maps.run(node, operands);
    case Kind::View: return view(node, *operands[0]);
    case Kind::Reshape: return reshape(node, *operands[0]);
    case Kind::Concat: return concat(node, *operands[0], *operands[1]);
    case Kind::Overlay: return overlay(node, *operands[0], *operands[1]);
    case Kind::Reduce: break;
    default: throw DeviceError("reference cannot interpret this operation");
  }
  return reduce(node, *operands[0]);
}

/// Memory that holds exactly these values, and that no later change to borrowed memory can reach.
runtime::Buffer to_buffer(const Node& node, const Values& values) {
  const auto& [type, layout, buffer] = values;
  const bool fills_buffer =
      layout.is_dense() && layout.origin == 0 && std::cmp_equal(buffer.size() / size_of(type), layout.size());
  return fills_buffer && !buffer.is_wrapped() ? buffer : copy_as(node, values).buffer;
}

}  // namespace

std::vector<runtime::Buffer> interpret(std::span<Node* const> nodes, std::span<Node* const> outputs) {
  const runtime::DefaultFloatEnvironment environment;
  std::unordered_map<const Node*, std::size_t> readers_left;
  for (const Node* node : nodes)
    for (const Handle& operand : node->operands) ++readers_left[operand.get()];
  for (const Node* output : outputs) ++readers_left[output];

  std::unordered_map<const Node*, Values> live;
  MapInterpreter maps;
  std::vector<const Values*> operands;
  for (const Node* node : nodes) {
    operands.clear();
    for (const Handle& operand : node->operands) operands.push_back(&live.at(operand.get()));
    live.emplace(node, compute(*node, operands, maps));
    for (const Handle& operand : node->operands)
      if (--readers_left[operand.get()] == 0) live.erase(operand.get());
  }

  std::vector<runtime::Buffer> buffers;
  buffers.reserve(outputs.size());
  for (const Node* output : outputs) buffers.push_back(to_buffer(*output, live.at(output)));
  return buffers;
}

}  // namespace skel::reference
