#pragma once

#include <functional>
#include <optional>
#include <set>

#include "compiler/fusion/taps.hpp"

namespace skel::fusion {

/// A chain under construction. It knows what is legal, and nothing of costs.
class ChainDraft {
 public:
  /// `first` is the kernel that will be appended first.
  ChainDraft(const Program& program, const Kernel& first, symbolic::Algebra& algebra)
      : program_(&program), algebra_(&algebra), finder_(first.extents()) {}

  /// After a refusal the draft is of no further use.
  std::optional<Split> append(const Kernel& kernel);
  /// Keeps out of memory the results that only its own stages read.
  void choose_written(const std::function<bool(NodeId)>& is_read_later);

  std::span<const Stage> stages() const { return stages_; }
  /// The arrays that its stages bring on chip.
  const std::set<NodeId>& inputs() const { return inputs_; }
  std::set<NodeId> tapped_results() const;

  /// Asks for all that the chain relies on. Only then may it be finished.
  std::optional<Split> confirm(symbolic::Facts& facts) const;
  Kernel finish();

 private:
  std::size_t rank() const { return stages_.front().kernel.axes.size(); }
  std::optional<Split> tap_results(Stage& stage);
  void tap_inputs(Stage& stage);
  Kernel copy_of(NodeId array);
  bool make_periodic(Shift Tap::* along, std::size_t axis);

  const Program* program_;
  symbolic::Algebra* algebra_;
  TapFinder finder_;
  std::vector<Stage> stages_;
  /// The extents before the rows.
  std::vector<Expr> batch_;
  std::set<NodeId> results_;
  std::set<NodeId> inputs_;
};

}  // namespace skel::fusion
