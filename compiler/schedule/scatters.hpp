#pragma once

#include <optional>
#include <string_view>

#include "compiler/schedule/point.hpp"

namespace skel::schedule {

/// Makes a scatter at a point, straight into its array, unless `is_wanted` is false.
void scatter_directly(Point& point, const fusion::Scatter& scatter, std::optional<Value> is_wanted = {});

/// A group's own copies of a scatter's target, in shared memory, which spare it most atomics on the array.
/// Neighbouring lanes take different copies, so that they do not queue for one element.
class PrivateTarget {
 public:
  /// The target has at most `capacity` elements.
  PrivateTarget(Emitter& emitter, const Kernel& kernel, const fusion::Scatter& scatter, int capacity);

  Expr size() const { return scatter_->rows * scatter_->pitch; }
  void update(Point& point) const;
  /// Combines the copies into the array.
  void merge() const;

 private:
  Expr slot(Expr element, Expr copy) const;
  /// Has the lanes share the positions below `count`.
  void for_each(Expr count, const std::function<void(Expr)>& body) const;

  Emitter* emitter_;
  const fusion::Scatter* scatter_;
  bool is_cpu_;
  /// Whether the lanes are known to be at consecutive elements, which the CPU then updates as one vector.
  bool is_consecutive_;
  Value identity_;
  /// A power of two.
  Expr copies_ = 1;
  ir::MemoryId memory_;
};

/// The scatters of a kernel of `Form::Scatter`, in one group. All its lanes must construct and finish it.
class Scatters {
 public:
  /// Targets that are small beside the number of points become private, within `shared_bytes`.
  Scatters(Emitter& emitter, const Kernel& kernel, int shared_bytes);

  /// The fewest points that repay a group for its private targets, or 0 if it has none.
  Expr least_share() const;
  std::string_view description() const;

  void make(Point& point) const;
  void finish() const;

 private:
  Emitter& emitter_;
  std::vector<PrivateTarget> private_;
  std::vector<const fusion::Scatter*> direct_;
};

}  // namespace skel::schedule
