#include "compiler/fusion/cuts.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/fusion/demand.hpp"
#include "compiler/graph/backlog.hpp"
#include "compiler/graph/callee.hpp"

namespace skel::fusion {
namespace {

using program::Kind;
using program::Node;
using program::Spread;
using symbolic::Facts;

// Costs are in machine instructions an element. They need only be right to a factor of two or so.
constexpr int cost_of_byte = 4;
constexpr int cost_of_load = 2;
/// Of passing an element from one stage of a chain to the next.
constexpr int cost_of_window = 10;
constexpr int cost_of_launch = 1 << 19;
/// Trip counts are unknown. This makes a loop dearer than any round trip to memory, yet lets several share a
/// kernel.
constexpr int cost_of_loop = 128;
constexpr int dearest_call = 768;
constexpr int few_repeats = 4;
constexpr int most_copied_work = 256;
/// Index expressions grow with each view that they pass through.
constexpr int view_nesting_limit = 24;

bool moves_index(const Node& node) {
  return node.kind == Kind::View || node.kind == Kind::Reshape || node.kind == Kind::Concat ||
         node.kind == Kind::Overlay || node.kind == Kind::Gather || node.is_serial;
}

/// Whether it is a view that moves its operand's last axis before another of them.
bool transposes(const Node& node) {
  if (node.kind != Kind::View) return false;
  std::vector<int> places;
  for (const program::AxisMap& map : node.axes)
    if (map.axis != graph::no_axis && node.shape[map.axis] != 1) places.push_back(map.axis);
  return !places.empty() && places.back() != std::ranges::max(places);
}

/// A call's results share its cost. It cannot be cut in two, so it always leaves its readers some room.
int cost_of_call(const Node& node) {
  const int whole = std::clamp(node.callee->cost, may_loop(node) ? cost_of_loop : 1, dearest_call);
  return (whole - 1) / static_cast<int>(tuple_size(node)) + 1;
}

int cost_of(const Node& node) {
  switch (node.kind) {
    case Kind::Map: return cost_of(node.op, node.type);
    case Kind::Constant:
    case Kind::Variable: return 0;
    case Kind::Loop: return cost_of_loop;
    case Kind::Call: return cost_of_call(node);
    case Kind::Reduce: return node.is_serial ? cost_of_loop : 2;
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
    cone.sources_[id] = {program::whole_spread(node.shape), node.shape.empty() ? 0 : size_of(node.type)};
    return cone;
  }

  /// Adds an operand's cone. Read at another position, its operations are not those of any other path.
  void absorb(const Cone& other, std::optional<Spread> spread, bool is_in_place, std::uint64_t path) {
    for (const auto& [key, cost] : other.operations_)
      operations_[is_in_place ? key : (key + 1) * 0x9e3779b97f4a7c15U + path] = cost;
    for (const auto& [id, read] : other.sources_) {
      const Read through{program::compose(read.spread, spread), read.bytes};
      Read& own = sources_.try_emplace(id, through).first->second;
      if (own.spread != through.spread) own.spread.reset();
    }
    parameters_.insert(other.parameters_.begin(), other.parameters_.end());
    nesting_ = std::max(nesting_, other.nesting_);
    is_transposed_ |= other.is_transposed_;
  }

  void add(NodeId id, const Node& node) {
    operations_[index_of(id)] = cost_of(node);
    if (node.kind != Kind::Map && node.kind != Kind::Call && node.kind != Kind::Reduce &&
        node.kind != Kind::Variable)
      parameters_.insert(id);
    nesting_ += moves_index(node) ? 1 : 0;
    is_transposed_ |= transposes(node);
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
  bool is_transposed() const { return is_transposed_; }

  std::vector<Dependence> dependences() const {
    std::vector<Dependence> all;
    all.reserve(sources_.size());
    for (const auto& [id, read] : sources_) all.push_back({id, read.spread});
    return all;
  }

 private:
  struct Read {
    std::optional<Spread> spread;
    int bytes;
  };

  /// Costs, keyed by a hash of the node and the path to it. A collision only blurs an estimate.
  std::map<std::uint64_t, int> operations_;
  std::map<NodeId, Read> sources_;
  /// The nodes that bring a kernel argument or so each.
  std::set<NodeId> parameters_;
  int nesting_ = 0;
  bool is_transposed_ = false;
};

class Cutter {
 public:
  Cutter(const Program& program, Load limit, std::span<const int> shifted_reads, Facts& facts)
      : program_(program),
        limit_(limit),
        shifted_reads_(shifted_reads),
        facts_(facts),
        cuts_(program.nodes.size()),
        cones_(cuts_.size()) {
    for (const NodeId id : program.outputs) cuts_[index_of(id)] = Cut::Output;
    for (const NodeId id : program.inputs) cuts_[index_of(id)] = Cut::Input;
    for (const auto* ids : {&program.inputs, &program.outputs})
      for (const NodeId id : *ids) largest_array_ = max(largest_array_, program[id].size());
    for (std::size_t i = 0; i < cuts_.size(); ++i) {
      const Node& node = program.nodes[i];
      if (is_collective(node)) cuts_[i] = Cut::Collective;
      if (const std::optional<NodeId> base = scatter_base(node)) cuts_[index_of(*base)] = Cut::ScatterBase;
    }
    demands_ = find_demands(program, cuts_);
  }

  std::vector<Sink> run() {
    std::vector<Sink> sinks;
    for (std::size_t i = 0; i < cuts_.size(); ++i) {
      const auto id = static_cast<NodeId>(i);
      cones_[i] = grow_cone(id);
      const Cut cut = cuts_[i] != Cut::None ? cuts_[i] : judge(id);
      if (cut == Cut::None) continue;
      sinks.push_back({id, cut, cones_[i].load(), cones_[i].dependences(), cones_[i].is_transposed()});
      if (program_[id].kind == Kind::Loop || program_[id].kind == Kind::Call) join_other_values(sinks.back());
      cones_[i] = Cone::of_cut(id, program_[id]);
    }
    return sinks;
  }

 private:
  /// The later values of a loop or a call follow its first into a kernel, where they cost nothing more.
  void join_other_values(Sink& sink) {
    const Node& node = program_[sink.node];
    const auto [first, is_new] = tuples_.try_emplace({node.callee, node.operands}, sink.node);
    if (is_new) return;
    sink.load = {};
    sink.dependences.push_back({first->second, program::whole_spread(node.shape)});
  }

  /// Storing a loop is no gain if few of its elements are wanted, and too dear if it is over all pairs.
  bool must_run_once(const Node& loop, const Demand& demand) {
    const Expr size = loop.size();
    const Expr is_wanted = demand.is_read_in_loop ? 1 : less(size, 2 * demand.elements + 1);
    return facts_.prefers(is_wanted * is_modest(size));
  }

  Expr is_in_proportion(Expr size) const { return less(size / 2, largest_array_ + 1); }
  Expr is_modest(Expr size) const {
    return max(less(size, graph::always_modest + 1), is_in_proportion(size));
  }

  Cone grow_cone(NodeId id) {
    const Node& node = program_[id];
    Cone cone;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      const std::size_t operand = index_of(node.operands[k]);
      const std::optional<Spread> spread = spread_of(program_, node, k);
      const bool is_in_place = reads_in_place(program_, node, k);
      // Handing a cone to its last reader keeps a long chain linear.
      const bool is_last = --demands_[operand].readers == 0;
      if (is_last && k == 0 && is_in_place)
        cone = std::move(cones_[operand]);
      else
        cone.absorb(cones_[operand], spread, is_in_place,
                    node.kind != Kind::View && spread ? 0 : 2 * index_of(id) + k);
      if (is_last) cones_[operand] = {};
    }
    cone.add(id, node);
    return cone;
  }

  Cut judge(NodeId id) {
    const Node& node = program_[id];
    const Cone& cone = cones_[index_of(id)];
    if (node.free_scopes != 0) return Cut::None;
    if (may_loop(node) && must_run_once(node, demands_[index_of(id)])) return Cut::Loop;
    if (cone.nesting() > view_nesting_limit) return Cut::TooLarge;
    if (node.kind == Kind::View || node.kind == Kind::Reshape || node.operands.empty()) return Cut::None;
    // Half the limit, so that any two operands still fit together.
    if (const Load load = cone.load(); !(load + load).fits(limit_)) return Cut::TooLarge;
    if ((shifted_reads_[index_of(id)] - 1) * cone.load().work >= cost_of_window) return Cut::Repeated;
    return is_worth_storing(node, cone, demands_[index_of(id)]) ? Cut::Repeated : Cut::None;
  }

  bool is_worth_storing(const Node& node, const Cone& cone, const Demand& demand) {
    const Expr size = node.size();
    const int work = cone.load().work;
    // A schedule computes a single element once for many points.
    if (size == 1 && work < cost_of_loop) return false;
    // Copies of copies grow without bound, and drivers take minutes over them however small the array.
    if (demand.copies > 1 && cone.nesting() > 1 && work * std::int64_t{demand.copies} >= most_copied_work &&
        facts_.prefers(is_modest(size) * less(size, max(demand.elements, 1))))
      return true;
    // A test or a cast of one array, which its readers are likely to load anyway.
    if (work <= 2 * cost_of_load && cone.load().arrays == 1) return false;
    const int round_trip = 2 * cost_of_byte * size_of(node.type);
    // All pairs are not stored for the sake of a few repeats.
    const Expr counts_repeats = max(is_in_proportion(size), less(size * few_repeats, demand.elements));
    Expr saving = (demand.elements - size) * work * counts_repeats;
    // Arithmetic hides behind memory traffic, so another kernel pays only the larger, and some for nothing.
    const bool spans_stages = demand.first_stage < demand.last_stage;
    if (spans_stages)
      saving += size * std::max(std::max(work, cost_of_byte * cone.bytes_read()) - round_trip / 2, 0);
    if (saving == 0) return false;
    // Between stages there are kernels anyway. The example of a general plan may be tiny, and should not make
    // launches look dear.
    const bool is_launch_free = spans_stages || facts_.knowledge() == symbolic::Knowledge::None;
    const int launch = is_launch_free ? 0 : cost_of_launch;
    // Each such reader copies the code, and nested divisions are slow to compile however small the array.
    if (demand.periodic_readers > 1 && cone.nesting() > 1 && work >= cost_of_loop / 4)
      return facts_.prefers(is_modest(size));
    return facts_.prefers(less(size * round_trip + launch, saving) * is_modest(size));
  }

  const Program& program_;
  Load limit_;
  std::span<const int> shifted_reads_;
  Facts& facts_;
  std::vector<Cut> cuts_;
  std::vector<Cone> cones_;
  std::vector<Demand> demands_;
  /// The first value of each loop or call to be cut, by its callee and operands.
  std::map<std::pair<const graph::Callee*, std::vector<NodeId>>, NodeId> tuples_;
  Expr largest_array_ = 0;
};

}  // namespace

std::vector<Sink> choose_cuts(const Program& program, Load limit, std::span<const int> shifted_reads,
                              Facts& facts) {
  return Cutter(program, limit, shifted_reads, facts).run();
}

}  // namespace skel::fusion
