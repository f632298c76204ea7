#include "compiler/fusion/stencils.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "compiler/fusion/taps.hpp"
#include "compiler/program/reads.hpp"
#include "compiler/symbolic/analysis.hpp"

namespace skel::fusion {
namespace {

using program::Kind;

int knob(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text ? std::atoi(text) : usual;
}

// What one chain may take. A GPU is the tighter fit, but all devices split alike.
/// Values that outlive a step, which a lane with four columns holds in registers.
constexpr int held_value_limit = 128;
/// Rows that pass through shared memory at each step.
constexpr int passed_row_limit = 30;
constexpr int halo_limit = 64;
/// The code has several copies of each stage.
constexpr int work_limit = 512;
/// A large array with fewer columns leaves most of a strip idle.
constexpr int fewest_columns = 64;
constexpr int largest_small_size = 1 << 20;
constexpr int fewest_lone_taps = 8;

bool is_shifted(const program::Node& node) {
  for (int axis = 0; const program::AxisMap& map : node.axes)
    if (map.axis != axis++ || map.step != 1) return false;
  return node.kind == Kind::View || node.kind == Kind::Overlay;
}

/// For each array, the last kernel that reads it. The caller reads outputs after them all.
std::map<NodeId, std::size_t> find_last_readers(const Program& program, std::span<const Kernel> kernels) {
  std::map<NodeId, std::size_t> last;
  for (std::size_t k = 0; k < kernels.size(); ++k)
    for (const NodeId array : kernels[k].read_arrays()) last[array] = k;
  for (const NodeId array : program.outputs) last[array] = kernels.size();
  return last;
}

int count_held_values(std::span<const Stage> stages, const ChainLayout& layout) {
  // Where a window is read beside a lane's own columns: the ages, and the distances along the strip.
  std::map<NodeId, std::pair<std::set<int>, std::set<int>>> beside;
  for (std::size_t k = 0; k < stages.size(); ++k) {
    for (const Tap& tap : stages[k].taps) {
      const int offset = layout.offset(k, tap.array, tap.column.distance);
      if (offset == 0) continue;
      beside[tap.array].first.insert(layout.age(k, tap.array, tap.row.distance));
      beside[tap.array].second.insert({0, offset});
    }
  }
  const auto spread = [](const std::set<int>& values) { return *values.rbegin() - *values.begin(); };
  int held = 0;
  for (const auto& [array, window] : layout.windows) held += 4 * (window.depth - 1);
  for (const auto& [array, reads] : beside) held += spread(reads.first) * spread(reads.second);
  return held;
}

/// A chain under construction.
class Run {
 public:
  Run(const Program& program, const Kernel& first, symbolic::Algebra& algebra)
      : program_(&program), algebra_(&algebra), finder_(first.extents()) {}

  /// After a refusal the run is of no further use.
  std::optional<Split> append(const Kernel& kernel) {
    const auto is_loop = [](const Term& term) {
      return term.kind == TermKind::Loop || term.kind == TermKind::Fold;
    };
    // A stage also runs on whatever lies beyond its array, on which a loop might never end.
    if (kernel.form != Form::Map || std::ranges::any_of(kernel.terms, is_loop)) return Split::NotElementWise;
    if (!finder_.accepts(kernel.extents())) return Split::FarReads;
    if (kernel.work() > work_limit) return Split::ChainIsFull;
    Stage stage{kernel};
    finder_.restate(stage.kernel);
    if (const std::optional<Split> split = tap_results(stage)) return split;
    if (stage.taps.empty() && !finder_.is_near_first(stage.kernel)) return Split::FarReads;
    tap_inputs(stage);
    finder_.merge_channels(stage.kernel, *algebra_);
    if (results_.empty()) batch_ = batch_of(stage.kernel);
    if (batch_of(stage.kernel) != batch_) return Split::OuterAxis;
    for (const Tap& tap : stage.taps)
      stage.kernel.terms[index_of(tap.term)] = {.kind = TermKind::Variable, .type = kernel[tap.term].type};
    for (const Store& store : kernel.stores) results_.insert(store.array);
    stages_.push_back(std::move(stage));
    if (!make_periodic(&Tap::column, rank() - 1) || (rank() > 1 && !make_periodic(&Tap::row, rank() - 2)))
      return Split::WrapBorder;
    return std::nullopt;
  }

  /// Keeps out of memory the results that only its own stages read.
  void choose_written(const std::function<bool(NodeId)>& is_read_later) {
    const std::set<NodeId> tapped = tapped_results();
    for (Stage& stage : stages_) {
      stage.written = stage.kernel.stores;
      std::erase_if(stage.written, [&](const Store& store) {
        return inputs_.contains(store.array) || (tapped.contains(store.array) && !is_read_later(store.array));
      });
    }
  }

  bool fits(int argument_limit) const {
    const ChainLayout layout = lay_out(stages_, 1);
    auto passed = std::ssize(layout.windows);
    // A tile's place takes a few, and so do the extents and pitch of each array in memory.
    auto arguments = 4 * std::ssize(stages_.back().kernel.axes);
    for (const Stage& stage : stages_) {
      passed += std::ssize(stage.written) + (stage.taps.empty() ? std::ssize(stage.kernel.stores) : 0);
      arguments += 3 * std::ssize(stage.written);
      for (const Term& term : stage.kernel.terms)
        arguments += term.kind == TermKind::Load ? 3 : term.index.is_constant() ? 0 : 1;
    }
    return count_held_values(stages_, layout) <= knob("K_HELD", held_value_limit) &&
           passed <= passed_row_limit && layout.halo <= halo_limit && work_of(stages_) <= work_limit &&
           arguments <= argument_limit;
  }

  /// Whether every stage has to do with another, and one is a stencil over another's result.
  bool is_chain() const {
    const std::set<NodeId> tapped = tapped_results();
    bool has_stencil = false;
    for (const Stage& stage : stages_) {
      std::multiset<NodeId> reads;
      for (const Tap& tap : stage.taps)
        if (results_.contains(tap.array)) has_stencil |= reads.count(*reads.insert(tap.array)) > 1;
      const auto is_read = [&](const Store& store) {
        return tapped.contains(store.array) || inputs_.contains(store.array);
      };
      if (reads.empty() && std::ranges::none_of(stage.kernel.stores, is_read)) return false;
    }
    return has_stencil;
  }

  /// Whether it has just one kernel, which reads an input so often that a window is faster than a GPU's
  /// cache.
  bool is_dense_stencil(symbolic::Facts& facts) const {
    const Stage& stage = stages_.back();
    return stages_.size() == inputs_.size() + 1 &&
           stage.taps.size() >= knob("K_TAPS", fewest_lone_taps) * std::max<std::size_t>(inputs_.size(), 1) &&
           facts.knowledge() == symbolic::Knowledge::All &&
           facts.prefers(less(largest_small_size, product(stage.kernel.extents())));
  }

  /// Asks for all that the chain relies on.
  std::optional<Split> confirm(symbolic::Facts& facts) const {
    if (facts.knowledge() != symbolic::Knowledge::All) return Split::UnknownOffsets;
    Expr is_roomy = 1;
    for (const Stage& stage : stages_) {
      const std::vector<Expr> extents = stage.kernel.extents();
      for (std::size_t axis = 0; axis < rank(); ++axis) {
        const int fewest = axis + 1 == rank()   ? finder_.fewest_columns()
                           : axis + 2 == rank() ? finder_.fewest_rows()
                                                : 0;
        is_roomy = min(is_roomy, less(fewest, extents[axis]));
      }
    }
    const std::vector<Expr> extents = stages_.back().kernel.extents();
    const Expr is_wide = less(fewest_columns - 1, extents.back());
    if (!facts.holds(is_roomy * max(is_wide, less(product(extents), largest_small_size + 1))))
      return Split::TooNarrow;
    for (const Expr assumption : finder_.assumptions()) facts.guesses(assumption);
    return std::nullopt;
  }

  Kernel finish() {
    Kernel kernel{.form = Form::Chain, .axes = stages_.back().kernel.axes};
    for (const Stage& stage : stages_)
      for (std::size_t axis = 0; axis < rank() && !stage.written.empty(); ++axis)
        kernel.axes[axis].extent = max(kernel.axes[axis].extent, stage.kernel.axes[axis].extent);
    for (Stage& stage : stages_) {
      std::vector<Expr> positions;
      for (const auto& [extent, is_reduced] : stage.kernel.axes) {
        const Expr position = algebra_->variable(std::ssize(positions));
        positions.push_back(stage.is_periodic(positions.size())
                                ? apply(symbolic::AtomKind::Wrap, position, extent)
                                : position);
      }
      transform_expressions(stage.kernel, symbolic::Substitution::of_variables(positions));
      for (Term& term : stage.kernel.terms) term.positions.clear();
    }
    kernel.chain = std::make_shared<const Chain>(std::move(stages_));
    kernel.name = kernel_name(kernel);
    return kernel;
  }

 private:
  std::size_t rank() const { return stages_.front().kernel.axes.size(); }

  static std::vector<Expr> batch_of(const Kernel& kernel) {
    std::vector<Expr> extents = kernel.extents();
    extents.resize(std::max<std::size_t>(extents.size(), 2) - 2);
    return extents;
  }

  std::set<NodeId> tapped_results() const {
    std::set<NodeId> tapped;
    for (const Stage& stage : stages_)
      for (const Tap& tap : stage.taps)
        if (results_.contains(tap.array)) tapped.insert(tap.array);
    return tapped;
  }

  /// A stage that is read with a wrap border goes on beyond its array, and so must those that it reads. That
  /// works if they are as long, and use no other border.
  bool make_periodic(Shift Tap::* along, std::size_t axis) {
    std::map<NodeId, Expr> periods;
    for (Stage& stage : stages_ | std::views::reverse) {
      const Expr extent = stage.kernel.axes[axis].extent;
      for (const Store& store : stage.kernel.stores) {
        if (!periods.contains(store.array)) continue;
        if (periods.at(store.array) != extent) return false;
        stage.periodic |= 1 << axis;
      }
      for (const Tap& tap : stage.taps) {
        const Shift& shift = tap.*along;
        if (!shift.wraps && !stage.is_periodic(axis)) continue;
        if (!shift.wraps && shift != Shift{}) return false;
        if (periods.try_emplace(tap.array, extent).first->second != extent) return false;
      }
    }
    return true;
  }

  std::optional<Split> tap_results(Stage& stage) {
    for (const TermId id : body_terms(stage.kernel, Reach::Ever)) {
      if (stage.kernel[id].kind != TermKind::Load || !results_.contains(stage.kernel[id].array)) continue;
      std::variant<Tap, Split> tap = finder_.find(stage.kernel, id);
      if (const Split* split = std::get_if<Split>(&tap)) return *split;
      stage.taps.push_back(std::move(std::get<Tap>(tap)));
    }
    return std::nullopt;
  }

  /// Inputs get windows too, where they can, unless the stage is no stencil and can simply read them first.
  void tap_inputs(Stage& stage) {
    std::vector<Tap> taps;
    std::set<NodeId> arrays;
    for (const TermId id : body_terms(stage.kernel, Reach::Ever)) {
      if (stage.kernel[id].kind != TermKind::Load || results_.contains(stage.kernel[id].array) ||
          !finder_.accepts(program::squeeze((*program_)[stage.kernel[id].array].shape)))
        continue;
      TapFinder trial = finder_;
      std::variant<Tap, Split> tap = trial.find(stage.kernel, id);
      if (!std::holds_alternative<Tap>(tap)) continue;
      finder_ = std::move(trial);
      arrays.insert(taps.emplace_back(std::move(std::get<Tap>(tap))).array);
    }
    if (stage.taps.empty() && taps.size() == arrays.size()) return;
    std::ranges::move(taps, std::back_inserter(stage.taps));
    for (const NodeId array : arrays)
      if (inputs_.insert(array).second) stages_.push_back({copy_of(array)});
  }

  Kernel copy_of(NodeId array) {
    Kernel kernel{.name = "input"};
    std::vector<Expr> positions;
    for (const Expr extent : program::squeeze((*program_)[array].shape)) {
      positions.push_back(algebra_->variable(std::ssize(kernel.axes)));
      kernel.axes.push_back({extent});
    }
    finder_.restate(kernel);
    const Expr index = flatten(positions, kernel.extents());
    const Term load{.kind = TermKind::Load, .type = (*program_)[array].type, .index = index, .array = array};
    kernel.stores.push_back({array, index, skel::append<TermId>(kernel.terms, load)});
    finder_.merge_channels(kernel, *algebra_);
    return kernel;
  }

  const Program* program_;
  symbolic::Algebra* algebra_;
  TapFinder finder_;
  std::vector<Stage> stages_;
  /// The extents before the rows.
  std::vector<Expr> batch_;
  /// The arrays that stages make, and those that they bring on chip.
  std::set<NodeId> results_;
  std::set<NodeId> inputs_;
};

class Chainer {
 public:
  Chainer(Fused& fused, const Program& program, const Room& room, symbolic::Algebra& algebra,
          symbolic::Facts& facts)
      : fused_(fused),
        program_(program),
        room_(room),
        algebra_(algebra),
        facts_(facts),
        last_readers_(find_last_readers(program, fused.kernels)) {}

  Fused run() {
    Fused chained;
    std::vector<std::size_t> renumbered;
    for (std::size_t first = 0; first < fused_.kernels.size(); first = renumbered.size()) {
      auto [chain, end] = longest_chain(first);
      renumbered.resize(end, chained.groups.size());
      chained.kernels.push_back(chain ? chain->finish() : std::move(fused_.kernels[first]));
      Group& group = chained.groups.emplace_back(std::move(fused_.groups[first]));
      if (group.boundary) group.boundary->group = renumbered[group.boundary->group];
      if (!chain) continue;
      group.form = Form::Chain;
      group.domain = chained.kernels.back().extents();
      for (std::size_t k = first + 1; k < end; ++k)
        std::ranges::copy(fused_.groups[k].body, std::back_inserter(group.body));
    }
    return chained;
  }

 private:
  /// The chain, if one starts at kernel `first`, and the kernel to go on from.
  std::pair<std::optional<Run>, std::size_t> longest_chain(std::size_t first) {
    std::optional<Run> best;
    std::size_t end = first + 1;
    Run run(program_, fused_.kernels[first], algebra_);
    for (std::size_t k = first; k < fused_.kernels.size(); ++k) {
      std::optional<Split> split = run.append(fused_.kernels[k]);
      if (!split) {
        run.choose_written([&](NodeId array) { return last_readers_.at(array) > k; });
        if (!run.fits(room_.arguments)) split = Split::ChainIsFull;
      }
      if (split) {
        note(first, std::max(k, first + 1), *split);
        break;
      }
      if (run.is_chain() || (room_.is_gpu && run.is_dense_stencil(facts_)))
        std::tie(best, end) = std::pair(run, k + 1);
    }
    const std::optional<Split> split = best ? best->confirm(facts_) : std::nullopt;
    if (!split) return {best, end};
    note(first, first + 1, *split);
    return {std::nullopt, first + 1};
  }

  /// Tells why kernel `k` is not in a chain from `first`, if it reads one of its kernels out of place.
  void note(std::size_t first, std::size_t k, Split split) {
    if (k == fused_.groups.size()) return;
    std::optional<Boundary>& boundary = fused_.groups[k].boundary;
    if (!boundary || boundary->group < first) return;
    if (boundary->refusal == Refusal::RecomputeCostsMore ||
        boundary->refusal == Refusal::ReadAtOtherPositions)
      boundary->split = split;
  }

  Fused& fused_;
  const Program& program_;
  Room room_;
  symbolic::Algebra& algebra_;
  symbolic::Facts& facts_;
  std::map<NodeId, std::size_t> last_readers_;
};

}  // namespace

std::vector<int> count_shifted_reads(const Program& program) {
  std::vector<int> counts(program.nodes.size());
  std::vector<bool> is_read_in_place(counts.size());
  for (std::size_t i = counts.size(); i-- > 0;) {
    const program::Node& node = program.nodes[i];
    counts[i] += is_read_in_place[i] ? 1 : 0;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      const std::size_t operand = index_of(node.operands[k]);
      if (reads_in_place(program, node, k))
        is_read_in_place[operand] = true;
      else if (is_shifted(node))
        counts[operand] += node.kind == Kind::View ? counts[i] : 1;
    }
  }
  return counts;
}

void form_chains(Fused& fused, const Program& program, const Room& room, symbolic::Algebra& algebra,
                 symbolic::Facts& facts) {
  fused = Chainer(fused, program, room, algebra, facts).run();
}

}  // namespace skel::fusion
