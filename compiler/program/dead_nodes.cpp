#include <vector>

#include "compiler/program/passes.hpp"
#include "compiler/program/rebuild.hpp"

namespace skel::program {

void drop_dead_nodes(Program& program, symbolic::Facts& /*facts*/) {
  std::vector<bool> is_live(program.nodes.size());
  for (const NodeId id : program.inputs) is_live[index_of(id)] = true;
  for (const NodeId id : program.outputs) is_live[index_of(id)] = true;
  for (std::size_t i = program.nodes.size(); i-- > 0;)
    if (is_live[i])
      for (const NodeId operand : program.nodes[i].operands) is_live[index_of(operand)] = true;
  rebuild(program, [&, i = std::size_t{0}](Program& result, Node node) mutable {
    return is_live[i++] ? append_node(result, std::move(node)) : NodeId{};
  });
}

}  // namespace skel::program
