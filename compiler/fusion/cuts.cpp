#include "compiler/fusion/cuts.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace skel::fusion {
namespace {

using program::Kind;
using program::Node;
using symbolic::Facts;

// Costs are in machine instructions an element. They need only be right to a factor of two or so.
constexpr int cost_of_byte = 4;
constexpr int cost_of_load = 2;
constexpr int cost_of_launch = 1 << 19;
/// Index expressions grow with each view that they pass through.
constexpr int view_nesting_limit = 24;

bool moves_index(const Node& node) {
  return node.kind == Kind::View || node.kind == Kind::Reshape || node.kind == Kind::Concat ||
         node.kind == Kind::Overlay;
}

int cost_of(const Node& node) {
  switch (node.kind) {
    case Kind::Map: return info(node.op).cost;
    case Kind::Constant: return 0;
    case Kind::View: return node.border == program::Border::None ? 0 : 2;
    default: return 2;
  }
}

/// All that computing one element of a node takes, back to the cuts beneath it.
class Cone {
 public:
  static Cone of_cut(NodeId id, const Node& node) {
    Cone cone;
    cone.operations_[index_of(id)] = cost_of_load;
    cone.sources_[id] = {true, node.shape.empty() ? 0 : size_of(node.type)};
    return cone;
  }

  /// Adds an operand's cone. Read at another position, its operations are not those of any other path.
  void absorb(const Cone& other, bool is_in_place, std::uint64_t path) {
    for (const auto& [key, cost] : other.operations_)
      operations_[is_in_place ? key : (key + 1) * 0x9e3779b97f4a7c15U + path] = cost;
    for (const auto& [id, read] : other.sources_)
      sources_.try_emplace(id, read).first->second.is_in_place &= is_in_place && read.is_in_place;
    parameters_.insert(other.parameters_.begin(), other.parameters_.end());
    nesting_ = std::max(nesting_, other.nesting_);
  }

  void add(NodeId id, const Node& node) {
    operations_[index_of(id)] = cost_of(node);
    if (node.kind != Kind::Map && node.kind != Kind::Reduce) parameters_.insert(id);
    nesting_ += moves_index(node) ? 1 : 0;
  }

  Load load() const {
    Load load{.arrays = static_cast<int>(sources_.size())};
    for (const auto& [key, cost] : operations_) load.work += cost;
    load.arguments = load.arrays + static_cast<int>(parameters_.size());
    return load;
  }

  int bytes_read() const {
    int bytes = 0;
    for (const auto& [id, read] : sources_) bytes += read.bytes;
    return bytes;
  }

  int nesting() const { return nesting_; }

  std::vector<Dependence> dependences() const {
    std::vector<Dependence> all;
    all.reserve(sources_.size());
    for (const auto& [id, read] : sources_) all.push_back({id, read.is_in_place});
    return all;
  }

 private:
  struct Read {
    bool is_in_place;
    int bytes;
  };

  /// Costs, keyed by a hash of the node and the path to it. A collision only blurs an estimate.
  std::map<std::uint64_t, int> operations_;
  std::map<NodeId, Read> sources_;
  /// The nodes that bring a kernel argument or so each.
  std::set<NodeId> parameters_;
  int nesting_ = 0;
};

/// How a node's readers use it.
struct Demand {
  /// How many elements would be computed if no reader shared any with another at a different position.
  Expr elements = 0;
  bool is_read_in_place = false;
  /// The readers' kernels, as the number of reductions that each must wait for.
  int first_stage = std::numeric_limits<int>::max();
  int last_stage = 0;
  int readers = 0;
};

std::vector<Demand> find_demands(const Program& program, const std::vector<Cut>& cuts) {
  const std::size_t count = program.nodes.size();
  std::vector<int> stages(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const NodeId operand : program.nodes[i].operands)
      stages[i] =
          std::max(stages[i], stages[index_of(operand)] + (program[operand].kind == Kind::Reduce ? 1 : 0));
  }
  std::vector<Demand> demands(count);
  for (std::size_t i = count; i-- > 0;) {
    const Node& node = program.nodes[i];
    Demand& own = demands[i];
    if (own.is_read_in_place || cuts[i] != Cut::None) own.elements += node.size();
    const bool is_cut = cuts[i] != Cut::None;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      Demand& demand = demands[index_of(node.operands[k])];
      ++demand.readers;
      demand.first_stage = std::min(demand.first_stage, is_cut ? stages[i] : own.first_stage);
      demand.last_stage = std::max(demand.last_stage, is_cut ? stages[i] : own.last_stage);
      // A view is never worth storing, so it passes on all that is asked of it.
      if (node.kind == Kind::View || node.kind == Kind::Reshape)
        demand.elements += own.elements;
      else if (reads_in_place(program, node, k))
        demand.is_read_in_place = true;
      else
        demand.elements += node.kind == Kind::Map ? node.size() : program[node.operands[k]].size();
    }
  }
  return demands;
}

class Cutter {
 public:
  Cutter(const Program& program, Load limit, Facts& facts)
      : program_(program), limit_(limit), facts_(facts), cuts_(program.nodes.size()), cones_(cuts_.size()) {
    for (const NodeId id : program.outputs) cuts_[index_of(id)] = Cut::Output;
    for (const NodeId id : program.inputs) cuts_[index_of(id)] = Cut::Input;
    for (std::size_t i = 0; i < cuts_.size(); ++i)
      if (program.nodes[i].kind == Kind::Reduce) cuts_[i] = Cut::Reduction;
    demands_ = find_demands(program, cuts_);
  }

  std::vector<Sink> run() {
    std::vector<Sink> sinks;
    for (std::size_t i = 0; i < cuts_.size(); ++i) {
      const auto id = static_cast<NodeId>(i);
      cones_[i] = grow_cone(id);
      const Cut cut = cuts_[i] != Cut::None ? cuts_[i] : judge(id);
      if (cut == Cut::None) continue;
      sinks.push_back({id, cut, cones_[i].load(), cones_[i].dependences()});
      cones_[i] = Cone::of_cut(id, program_[id]);
    }
    return sinks;
  }

 private:
  Cone grow_cone(NodeId id) {
    const Node& node = program_[id];
    Cone cone;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      const std::size_t operand = index_of(node.operands[k]);
      const bool is_in_place = reads_in_place(program_, node, k);
      // Handing a cone to its last reader keeps a long chain linear.
      const bool is_last = --demands_[operand].readers == 0;
      if (is_last && k == 0 && is_in_place)
        cone = std::move(cones_[operand]);
      else
        cone.absorb(cones_[operand], is_in_place, node.kind == Kind::Map ? 0 : 2 * index_of(id) + k);
      if (is_last) cones_[operand] = {};
    }
    cone.add(id, node);
    return cone;
  }

  Cut judge(NodeId id) {
    const Node& node = program_[id];
    const Cone& cone = cones_[index_of(id)];
    if (cone.nesting() > view_nesting_limit) return Cut::TooLarge;
    if (node.kind == Kind::View || node.kind == Kind::Reshape || node.operands.empty()) return Cut::None;
    // Half the limit, so that any two operands still fit together.
    if (const Load load = cone.load(); !(load + load).fits(limit_)) return Cut::TooLarge;
    return is_worth_storing(node, cone, demands_[index_of(id)]) ? Cut::Repeated : Cut::None;
  }

  bool is_worth_storing(const Node& node, const Cone& cone, const Demand& demand) {
    const Expr size = node.size();
    const int work = cone.load().work;
    const int round_trip = 2 * cost_of_byte * size_of(node.type);
    Expr saving = (demand.elements - size) * work;
    // Arithmetic hides behind memory traffic, so another kernel pays only the larger, and some for nothing.
    if (demand.first_stage < demand.last_stage)
      saving += size * std::max(std::max(work, cost_of_byte * cone.bytes_read()) - round_trip / 2, 0);
    if (saving == 0) return false;
    // The example of a general plan may be tiny, and should not make launches look dear.
    const int launch = facts_.knowledge() == symbolic::Knowledge::None ? 0 : cost_of_launch;
    return facts_.prefers(less(size * round_trip + launch, saving));
  }

  const Program& program_;
  Load limit_;
  Facts& facts_;
  std::vector<Cut> cuts_;
  std::vector<Cone> cones_;
  std::vector<Demand> demands_;
};

}  // namespace

std::vector<Sink> choose_cuts(const Program& program, Load limit, Facts& facts) {
  return Cutter(program, limit, facts).run();
}

}  // namespace skel::fusion
