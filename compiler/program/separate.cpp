#include <map>
#include <set>

#include "compiler/program/passes.hpp"
#include "compiler/program/rebuild.hpp"

namespace skel::program {
namespace {

using symbolic::Facts;

NodeId add_copy(Program& program, NodeId source) {
  Node copy{Kind::View, program[source].type, program[source].shape, {source}};
  for (int axis = 0; axis < std::ssize(copy.shape); ++axis)
    copy.axes.push_back({.axis = axis, .is_whole = true});
  return append_node(program, std::move(copy));
}

}  // namespace

void separate_outputs(Program& program, Facts& /*facts*/) {
  std::set<NodeId> taken(program.inputs.begin(), program.inputs.end());
  for (NodeId& output : program.outputs)
    if (!taken.insert(output).second) output = add_copy(program, output);
}

void separate_scatter_bases(Program& program, Facts& /*facts*/) {
  std::map<NodeId, int> uses;
  for (const auto* ids : {&program.inputs, &program.outputs})
    for (const NodeId id : *ids) ++uses[id];
  for (const Node& node : program.nodes)
    for (const NodeId operand : node.operands) ++uses[operand];
  std::vector<bool> needs_copy;
  needs_copy.reserve(program.nodes.size());
  for (const Node& node : program.nodes)
    needs_copy.push_back(scatter_base(node) && uses[node.operands[2]] > 1);
  rebuild(program, [&, i = std::size_t{0}](Program& result, Node node) mutable {
    if (needs_copy[i++]) node.operands[2] = add_copy(result, node.operands[2]);
    return append_node(result, std::move(node));
  });
}

}  // namespace skel::program
