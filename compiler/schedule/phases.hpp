#pragma once

#include <vector>

#include "compiler/schedule/monoid.hpp"

namespace skel::schedule {

/// The reductions of each pass that has any.
std::vector<Monoid> phase_monoids(Emitter& emitter, const Kernel& kernel);

/// The passes of a kernel of `Form::Rows` over one row, and the results that they have given so far.
class Phases {
 public:
  Phases(Emitter& emitter, const Kernel& kernel) : monoids_(phase_monoids(emitter, kernel)) {}

  /// Whether the passes that reduce are over. One more then makes the stores.
  bool are_done() const { return results_.size() == monoids_.size(); }
  /// The number of the present pass, and its reductions.
  int current() const { return static_cast<int>(results_.size()); }
  const Monoid& monoid() const { return monoids_[results_.size()]; }
  void advance(Tuple result) { results_.push_back(std::move(result)); }

  /// Gives the point the results so far.
  Point& inform(Point& point) const;

 private:
  std::vector<Monoid> monoids_;
  std::vector<Tuple> results_;
};

/// A term that is worth keeping for each element of a row, from the pass that first computes it to later
/// ones.
struct Carried {
  TermId term;
  int phase;
};

std::vector<Carried> find_carried_terms(const Kernel& kernel);

}  // namespace skel::schedule
