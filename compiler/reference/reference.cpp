#include "compiler/reference/reference.hpp"

#include <unordered_map>

#include "compiler/reference/batch.hpp"
#include "compiler/reference/binned.hpp"
#include "compiler/reference/movement.hpp"
#include "compiler/reference/reduction.hpp"
#include "compiler/reference/scatter.hpp"
#include "compiler/reference/siblings.hpp"
#include "compiler/reference/sort.hpp"
#include "compiler/reference/tuples.hpp"
#include "runtime/cpu/float_environment.hpp"
#include "runtime/device/device.hpp"

namespace skel::reference {
namespace {

using graph::Kind;
using graph::Node;
using graph::Spoiled;

// Here a status is a `Spoiled`, and then a `bool` for each element.
constexpr std::int64_t status_header = sizeof(Spoiled);

runtime::Buffer to_status(const Node& node, const Values& spoiled) {
  const std::int64_t size = spoiled.layout.size();
  const Values status{ScalarType::U8, {}, node.device->allocate(status_header + size)};
  Reader reader(spoiled);
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    const Bits mark = reader.next();
    status.store(status_header + i, mark);
    count += mark != 0 ? 1 : 0;
  }
  const Spoiled summary = count == 0     ? Spoiled::Nothing
                          : count < size ? Spoiled::SomeElements
                                         : Spoiled::Everything;
  status.store(0, static_cast<Bits>(summary));
  return status.buffer;
}

Contents stored(const Node& node) {
  Contents contents{{node.type, Layout::dense(node.shape), node.buffer}, Values::everywhere(node, false)};
  if (node.status.size() == 0) return contents;
  contents.spoiled = {ScalarType::Bool, Layout::dense(node.shape), node.status};
  contents.spoiled.layout.origin = status_header;
  return contents;
}

Contents constant(const Node& node) {
  Values values{node.type, Layout::dense(node.shape), node.device->allocate(size_of(node.type))};
  values.layout.strides = {};
  values.store(0, node.scalars[0]);
  return {values, Values::everywhere(node, false)};
}

Contents iota(const Node& node) {
  Values values{node.type, Layout::dense(node.shape)};
  values.layout.origin = node.axes[0].offset.hint();
  return {values, Values::everywhere(node, false)};
}

Contents moved(const Context& context, const Node& node) {
  const Contents& first = context.arrays.at(node.operands.front().get());
  const Contents& last = context.arrays.at(node.operands.back().get());
  return {
      move_elements(node, first.values, last.values),
      node.is_fallible ? move_elements(node, first.spoiled, last.spoiled) : Values::everywhere(node, false)};
}

std::vector<Contents> point_by_point(Context& context, const Node& node) {
  Siblings siblings(context.outline, node, 0);
  for (PointWalk walk(node.shape, 0); !walk.is_done();) {
    Batch batch(context, walk.next());
    batch.compute(std::array{&node});
    for (auto& [sibling, writer] : siblings)
      for (const Element element : batch.column(*sibling)) writer.put(element);
  }
  return siblings.finish();
}

/// The contents of each of the node's siblings.
std::vector<Contents> compute(Context& context, const Node& node) {
  switch (node.kind) {
    case Kind::Stored: return {stored(node)};
    case Kind::Constant: return {constant(node)};
    case Kind::Iota: return {iota(node)};
    case Kind::View:
    case Kind::Reshape:
    case Kind::Concat:
    case Kind::Overlay: return {moved(context, node)};
    case Kind::Reduce:
    case Kind::Scan:
      if (node.reducer == graph::Reducer::Custom) return fold_tuples(context, node);
      if (node.reducer == graph::Reducer::Binned) return fold_binned(context, node);
      return {fold(context, node)};
    case Kind::Sort: return {sort(context, node)};
    case Kind::Scatter: return {scatter(context, node)};
    case Kind::Map:
    case Kind::Gather:
    case Kind::Check:
    case Kind::Variable:
    case Kind::Loop:
    case Kind::Call: break;
  }
  return point_by_point(context, node);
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
  Context context{Outline(nodes, outputs)};
  const Outline& outline = context.outline;

  std::vector<std::pair<const Node*, NodeList>> steps;
  std::unordered_map<const Node*, std::size_t> readers_left;
  for (const Node* output : outputs) ++readers_left[output];
  for (const Node* node : nodes) {
    if (!outline.is_array(*node) || outline.siblings(*node).front() != node) continue;
    steps.emplace_back(node, outline.inputs(*node));
    for (const Node* input : steps.back().second) ++readers_left[input];
  }

  for (const auto& [node, inputs] : steps) {
    std::vector<Contents> computed = compute(context, *node);
    const NodeList siblings = outline.siblings(*node);
    for (std::size_t k = 0; k < siblings.size(); ++k)
      context.arrays.emplace(siblings[k], std::move(computed[k]));
    for (const Node* input : inputs)
      if (--readers_left[input] == 0) context.arrays.erase(input);
  }

  std::vector<runtime::Buffer> buffers;
  buffers.reserve(outputs.size());
  for (const Node* output : outputs) buffers.push_back(to_buffer(*output, context.arrays.at(output).values));
  for (const Node* output : outputs)
    if (output->is_fallible) buffers.push_back(to_status(*output, context.arrays.at(output).spoiled));
  return buffers;
}

}  // namespace skel::reference
