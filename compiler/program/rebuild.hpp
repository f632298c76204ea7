#pragma once

#include <utility>
#include <vector>

#include "compiler/program/program.hpp"

namespace skel::program {

/// Builds the program anew. `place` is given each node, with its operands already placed, and returns the
/// node of `result` that stands for it, which it may add.
template <class Place>
void rebuild(Program& program, Place place) {
  Program result;
  std::vector<NodeId> placed;
  const auto rename = [&](std::vector<NodeId> ids) {
    for (NodeId& id : ids) id = placed[index_of(id)];
    return ids;
  };
  for (Node& node : program.nodes) {
    node.operands = rename(std::move(node.operands));
    placed.push_back(place(result, std::move(node)));
  }
  result.inputs = rename(program.inputs);
  result.outputs = rename(program.outputs);
  program = std::move(result);
}

}  // namespace skel::program
