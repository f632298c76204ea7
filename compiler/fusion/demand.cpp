#include "compiler/fusion/demand.hpp"

#include <algorithm>

#include "compiler/graph/callee.hpp"

namespace skel::fusion {
namespace {

using program::Kind;
using program::Node;

/// A guess, since trip counts are unknown.
constexpr int trips_of_loop = 8;
/// Views of views could otherwise double the count until it overflows.
constexpr int many_copies = 1 << 20;

/// How many elements of an operand one pass over the node computes, if it does not read them in place.
Expr elements_read(const Program& program, const Node& node, const Demand& own, std::size_t operand) {
  const Expr size = program[node.operands[operand]].size();
  if (spread_of(program, node, operand)) return product(domain_of(program, node));
  if (node.kind != Kind::Gather) return size;
  return node.free_scopes != 0 ? own.elements : node.size();
}

/// A node that is wanted at several places is judged on its own account, so its operands are wanted once.
Place place_of(const Demand& demand) {
  if (demand.places.size() + demand.shifts.size() != 1) return std::nullopt;
  return *(demand.places.empty() ? demand.shifts : demand.places).begin();
}

}  // namespace

bool may_loop(const Node& node) {
  return node.kind == Kind::Loop || (node.kind == Kind::Call && node.callee->has_loops);
}

std::vector<Demand> find_demands(const Program& program, const std::vector<Cut>& cuts) {
  const std::size_t count = program.nodes.size();
  std::vector<int> stages(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const NodeId operand : program.nodes[i].operands)
      stages[i] = std::max(stages[i], stages[index_of(operand)] + (is_collective(program[operand]) ? 1 : 0));
  }
  std::vector<Demand> demands(count);
  for (std::size_t i = count; i-- > 0;) {
    const Node& node = program.nodes[i];
    Demand& own = demands[i];
    if (cuts[i] != Cut::None) own.places.insert(std::nullopt);
    own.elements += node.size() * std::ssize(own.places);
    // A loop that is needed more than once will be stored, so its operands are needed once.
    const bool is_outer_loop = may_loop(node) && node.free_scopes == 0;
    const bool is_cut = cuts[i] != Cut::None || is_outer_loop;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      Demand& demand = demands[index_of(node.operands[k])];
      ++demand.readers;
      if (node.border == program::Border::Wrap || node.border == program::Border::Mirror)
        ++demand.periodic_readers;
      demand.is_read_in_loop |= node.kind == Kind::Gather && k == 0 && node.free_scopes != 0;
      demand.is_read_in_loop |= own.is_read_in_loop && !is_cut;
      demand.first_stage = std::min(demand.first_stage, is_cut ? stages[i] : own.first_stage);
      demand.last_stage = std::max(demand.last_stage, is_cut ? stages[i] : own.last_stage);
      if (program[node.operands[k]].free_scopes != 0) {
        // A loop's body runs once a trip, however often its values are read.
        const Expr runs = is_outer_loop ? node.size() : own.elements;
        demand.elements = max(demand.elements, runs * (node.kind == Kind::Loop ? trips_of_loop : 1));
        continue;
      }
      // A view is never worth storing, so it passes on all that is asked of it.
      if (node.kind == Kind::View || node.kind == Kind::Reshape) {
        demand.elements += own.elements;
        demand.copies =
            std::min(demand.copies + std::max(own.copies + (own.places.empty() ? 0 : 1), 1), many_copies);
        demand.shifts.insert(node.border == program::Border::None ? Place() : static_cast<NodeId>(i));
      } else if (reads_in_place(program, node, k)) {
        demand.places.insert(is_cut ? Place() : place_of(own));
      } else {
        demand.elements += elements_read(program, node, own, k);
        if (!spread_of(program, node, k)) ++demand.copies;
      }
    }
  }
  return demands;
}

}  // namespace skel::fusion
