#pragma once

#include <span>
#include <vector>

#include "compiler/split/partition.hpp"

namespace skel::split {

/// What a step does beyond what its node says. All but the first concern the blocks of `Step::source`.
enum class Role : std::uint8_t {
  Plain,
  /// A reduction of each block, the last element of its scan, or its scatter into the identity. The results
  /// lie side by side on the blocks' axis.
  Partial,
  /// A scan along the blocks' axis. After its own operands come `Partial` totals, one for each array that it
  /// scans.
  Carried,
  /// A sort along the blocks' axis.
  Sorted,
  /// Its operand, which the caller takes as pending nodes on the members.
  Lent,
};

/// Bounds what a gather reads on one axis of its source.
struct Footprint {
  SharedSurvey survey;
  /// The axis of the result along which the survey runs.
  int axis = 0;
  int source_axis = 0;
};

/// A node of the whole group's graph, with where it is computed. The nodes are private copies.
struct Step {
  const graph::Node* operator->() const { return node.get(); }
  bool is_stored() const { return parts != nullptr; }
  /// Whether it is computed only in its own partition. Other steps give any box on any member, but the
  /// order of a float sum follows its extents, and a scan or a sort of a part costs as much as all of it.
  bool is_anchored() const;
  /// Whether it costs more to compute again than to read.
  bool does_work() const;
  /// Once stored, spoiled elements are known by their bits, which in a narrow type good ones often share.
  bool would_blur_faults() const { return is_fallible && size_of(node->type) < 4; }

  Handle node;
  Partition partition;
  Role role = Role::Plain;
  Partition source;
  /// For a gather, if it has a survey.
  Footprint footprint;
  /// About how many stored bytes would move if it were computed in another partition.
  double bulk = 0;
  /// The most elements in any step on the way from memory or an anchored step.
  double work = 0;
  bool is_fallible = false;
  /// Whether a gather reads it, which is quickest from one piece of memory.
  bool is_gathered = false;

  /// Whether its parts are wanted at the end.
  bool is_output = false;
  /// Whether it is stored when it is computed, and whether its readers also wait for that.
  bool is_kept = false;
  bool is_cut = false;
  bool was_computed = false;
  SharedParts parts;
};

/// Operands come before their readers. A node's `position` is that of its step.
class Steps {
 public:
  /// With `chunk_bytes`, the members are chunks that take turns on one device, each with about that much
  /// memory.
  explicit Steps(Strengths strengths, std::size_t chunk_bytes = 0)
      : strengths_(strengths.begin(), strengths.end()), chunk_bytes_(chunk_bytes) {}

  std::size_t members() const { return strengths_.size(); }
  Strengths strengths() const { return strengths_; }
  bool is_streamed() const { return chunk_bytes_ != 0; }
  std::size_t chunk_bytes() const { return chunk_bytes_; }
  /// Whether each chunk can read what earlier ones made of these partial results, in the same phase. A scan
  /// then passes over its input once.
  bool is_handed_on(const Step& step) const;
  std::size_t size() const { return steps_.size(); }
  Step& operator[](std::size_t position) { return steps_[position]; }
  const Step& operator[](std::size_t position) const { return steps_[position]; }
  Step& operator[](const Handle& node) { return steps_[node->position]; }
  const Step& operator[](const Handle& node) const { return steps_[node->position]; }
  /// The most elements in a step that the graph starts from.
  std::int64_t largest_source() const { return largest_source_; }

  /// Adds the node and those beneath it that are new, each in the partition that its operands suggest. The
  /// result lasts until the next call.
  Step& add(const Handle& node);
  /// Gives an open step its usual partition.
  const Partition& settle(Step& step) const;

 private:
  std::vector<int> strengths_;
  std::size_t chunk_bytes_;
  std::vector<Step> steps_;
  std::int64_t largest_source_ = 0;
};

}  // namespace skel::split
