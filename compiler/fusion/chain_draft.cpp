#include "compiler/fusion/chain_draft.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "compiler/symbolic/analysis.hpp"

namespace skel::fusion {
namespace {

std::vector<Expr> batch_of(const Kernel& kernel) {
  std::vector<Expr> extents = kernel.extents();
  extents.resize(std::max<std::size_t>(extents.size(), 2) - 2);
  return extents;
}

}  // namespace

std::optional<Split> ChainDraft::append(const Kernel& kernel) {
  const auto suits = [](const Term& term) { return is_total(term) && term.kind != TermKind::Fold; };
  // A stage also runs on whatever lies beyond its array, on which a loop might never end.
  if (kernel.form != Form::Map || !std::ranges::all_of(kernel.terms, suits)) return Split::NotElementWise;
  if (!finder_.accepts(kernel.extents())) return Split::FarReads;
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

std::optional<Split> ChainDraft::tap_results(Stage& stage) {
  for (const TermId id : body_terms(stage.kernel, Reach::Ever)) {
    if (stage.kernel[id].kind != TermKind::Load || !results_.contains(stage.kernel[id].array)) continue;
    std::variant<Tap, Split> tap = finder_.find(stage.kernel, id);
    if (const Split* split = std::get_if<Split>(&tap)) return *split;
    stage.taps.push_back(std::move(std::get<Tap>(tap)));
  }
  return std::nullopt;
}

/// Inputs get windows too, where they can, unless the stage is no stencil and can simply read them first.
void ChainDraft::tap_inputs(Stage& stage) {
  std::vector<Tap> taps;
  std::set<NodeId> arrays;
  TapFinder finder = finder_;
  for (const TermId id : body_terms(stage.kernel, Reach::Ever)) {
    if (stage.kernel[id].kind != TermKind::Load || results_.contains(stage.kernel[id].array) ||
        !finder_.accepts(program::squeeze((*program_)[stage.kernel[id].array].shape)))
      continue;
    TapFinder trial = finder;
    std::variant<Tap, Split> tap = trial.find(stage.kernel, id);
    if (!std::holds_alternative<Tap>(tap)) continue;
    finder = std::move(trial);
    arrays.insert(taps.emplace_back(std::move(std::get<Tap>(tap))).array);
  }
  if (stage.taps.empty() && taps.size() == arrays.size()) return;
  finder_ = std::move(finder);
  std::ranges::move(taps, std::back_inserter(stage.taps));
  for (const NodeId array : arrays)
    if (inputs_.insert(array).second) stages_.push_back({copy_of(array)});
}

Kernel ChainDraft::copy_of(NodeId array) {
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

/// A stage that is read with a wrap border goes on beyond its array, and so must those that it reads. That
/// works if they are as long, and use no other border.
bool ChainDraft::make_periodic(Shift Tap::* along, std::size_t axis) {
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

void ChainDraft::choose_written(const std::function<bool(NodeId)>& is_read_later) {
  const std::set<NodeId> tapped = tapped_results();
  for (Stage& stage : stages_) {
    stage.written = stage.kernel.stores;
    std::erase_if(stage.written, [&](const Store& store) {
      return inputs_.contains(store.array) || (tapped.contains(store.array) && !is_read_later(store.array));
    });
  }
}

std::set<NodeId> ChainDraft::tapped_results() const {
  std::set<NodeId> tapped;
  for (const Stage& stage : stages_)
    for (const Tap& tap : stage.taps)
      if (results_.contains(tap.array)) tapped.insert(tap.array);
  return tapped;
}

std::optional<Split> ChainDraft::confirm(symbolic::Facts& facts) const {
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
  if (!facts.holds(is_roomy)) return Split::TooNarrow;
  for (const Expr assumption : finder_.assumptions()) facts.guesses(assumption);
  return std::nullopt;
}

Kernel ChainDraft::finish() {
  Kernel kernel{.form = Form::Chain, .axes = stages_.back().kernel.axes};
  for (const Stage& stage : stages_)
    for (std::size_t axis = 0; axis < rank() && !stage.written.empty(); ++axis)
      kernel.axes[axis].extent = max(kernel.axes[axis].extent, stage.kernel.axes[axis].extent);
  for (Stage& stage : stages_) {
    std::vector<Expr> positions;
    for (const Expr extent : stage.kernel.extents()) {
      const Expr position = algebra_->variable(std::ssize(positions));
      positions.push_back(
          stage.is_periodic(positions.size()) ? apply(symbolic::AtomKind::Wrap, position, extent) : position);
    }
    transform_expressions(stage.kernel, symbolic::Substitution::of_variables(positions));
    for (Term& term : stage.kernel.terms) term.positions.clear();
  }
  kernel.chain = std::make_shared<const Chain>(std::move(stages_));
  kernel.name = kernel_name(kernel);
  return kernel;
}

}  // namespace skel::fusion
