#include "compiler/fusion/stencils.hpp"

#include <algorithm>
#include <map>

#include "compiler/fusion/chain_draft.hpp"
#include "compiler/program/reads.hpp"

namespace skel::fusion {
namespace {

using program::Kind;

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
constexpr int largest_narrow_size = 1 << 20;
/// With fewer taps an input, or fewer reads in all, a GPU's cache serves a single stencil as well.
constexpr int fewest_lone_taps = 4;
constexpr int fewest_lone_reads = 1 << 26;
/// Small elements are read several to a word, so for them a window pays only with many more taps.
constexpr int fewest_lone_small_taps = 10;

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

bool fits(std::span<const Stage> stages, int argument_limit) {
  const ChainLayout layout = lay_out(stages, 1);
  auto passed = std::ssize(layout.windows);
  // A tile's place takes a few, and so do the extents and pitch of each array in memory.
  auto arguments = 4 * std::ssize(stages.back().kernel.axes);
  for (const Stage& stage : stages) {
    passed += std::ssize(stage.written) + (stage.taps.empty() ? std::ssize(stage.kernel.stores) : 0);
    arguments += 3 * std::ssize(stage.written);
    for (const Term& term : stage.kernel.terms)
      arguments += term.kind == TermKind::Load                                 ? 3
                   : term.kind == TermKind::Whole || !term.index.is_constant() ? 1
                                                                               : 0;
  }
  return count_held_values(stages, layout) <= held_value_limit && passed <= passed_row_limit &&
         layout.halo <= halo_limit && work_of(stages) <= work_limit && arguments <= argument_limit;
}

/// Whether every stage has to do with another, and one is a stencil over another's result.
bool is_chain(const ChainDraft& draft) {
  const std::set<NodeId> tapped = draft.tapped_results();
  bool has_stencil = false;
  for (const Stage& stage : draft.stages()) {
    std::multiset<NodeId> reads;
    for (const Tap& tap : stage.taps)
      if (tapped.contains(tap.array)) has_stencil |= reads.count(*reads.insert(tap.array)) > 1;
    const auto is_read = [&](const Store& store) {
      return tapped.contains(store.array) || draft.inputs().contains(store.array);
    };
    if (reads.empty() && std::ranges::none_of(stage.kernel.stores, is_read)) return false;
  }
  return has_stencil;
}

/// Whether it has just one kernel, which reads an input so often that a window is faster than a GPU's
/// cache.
bool is_dense_stencil(const ChainDraft& draft, symbolic::Facts& facts) {
  const Stage& stage = draft.stages().back();
  const auto taps = std::ssize(stage.taps);
  const auto inputs = std::ssize(draft.inputs());
  const auto is_small = [&](TermId id) { return size_of(stage.kernel[id].type) < 4; };
  const bool are_small = std::ranges::all_of(stage.taps, is_small, &Tap::term) &&
                         std::ranges::all_of(stage.kernel.stores, is_small, &Store::value);
  const int fewest_taps = are_small ? fewest_lone_small_taps : fewest_lone_taps;
  return std::ssize(draft.stages()) == inputs + 1 && inputs > 0 && taps >= fewest_taps * inputs &&
         facts.knowledge() == symbolic::Knowledge::All &&
         facts.prefers(less(fewest_lone_reads / taps, product(stage.kernel.extents())));
}

bool is_wide_enough(const ChainDraft& draft, symbolic::Facts& facts) {
  const std::vector<Expr> extents = draft.stages().back().kernel.extents();
  return facts.prefers(
      max(less(fewest_columns - 1, extents.back()), less(product(extents), largest_narrow_size + 1)));
}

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
  std::pair<std::optional<ChainDraft>, std::size_t> longest_chain(std::size_t first) {
    std::optional<ChainDraft> best;
    std::size_t end = first + 1;
    // Most programs end in a kernel that no chain has taken, and need not pay for a draft.
    if (end == fused_.kernels.size() && !room_.is_gpu) return {best, end};
    ChainDraft draft(program_, fused_.kernels[first], algebra_);
    for (std::size_t k = first; k < fused_.kernels.size(); ++k) {
      const Kernel& kernel = fused_.kernels[k];
      std::optional<Split> split = draft.append(kernel);
      if (!split) {
        draft.choose_written([&](NodeId array) { return last_readers_.at(array) > k; });
        if (!fits(draft.stages(), room_.arguments)) split = Split::ChainIsFull;
      }
      if (split) {
        note(first, std::max(k, first + 1), *split);
        break;
      }
      if (is_chain(draft) || (room_.is_gpu && is_dense_stencil(draft, facts_)))
        std::tie(best, end) = std::pair(draft, k + 1);
    }
    if (!best) return {best, end};
    const std::optional<Split> split =
        is_wide_enough(*best, facts_) ? best->confirm(facts_) : Split::TooNarrow;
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
