#pragma once

#include "compiler/schedule/monoid.hpp"

namespace skel::schedule {

/// The lanes of a group that share one result. A group has one or more teams, all of one size.
class Team {
 public:
  /// With `is_along`, a team's lanes are neighbours. Otherwise neighbours are in different teams.
  Team(Emitter& emitter, int size, bool is_along);

  int size() const { return size_; }
  /// This lane's team among the group's, and its place in that team.
  Expr number() const { return number_; }
  Expr member() const { return member_; }

  /// Combines each of the parts over the team, and gives every member the same results. The whole group must
  /// get here. The monoid must be commutative.
  std::vector<Tuple> combine(const Monoid& monoid, std::vector<Tuple> parts) const;

 private:
  Emitter& emitter_;
  int size_;
  /// The distance between the lanes of successive members.
  int spacing_;
  Expr number_;
  Expr member_;
};

}  // namespace skel::schedule
