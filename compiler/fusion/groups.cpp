#include "compiler/fusion/groups.hpp"

#include <algorithm>
#include <map>
#include <variant>

namespace skel::fusion {
namespace {

using program::Kind;

/// How many groups a sink tries, which keeps the search linear.
constexpr std::size_t search_limit = 16;

enum class Place : std::uint8_t { Body, Epilogue };

struct Placement {
  std::size_t group;
  Cut cut;
  /// Whether it is known only after the group's reductions.
  bool is_late;
};

/// The group that holds nothing but this sink.
Group group_of(const Program& program, const Sink& sink) {
  const program::Node& node = program[sink.node];
  const std::vector<Expr>& shape = node.kind == Kind::Reduce ? program[node.operands[0]].shape : node.shape;
  const Load own{.arrays = 1, .arguments = 1, .reductions = node.kind == Kind::Reduce ? 1 : 0};
  Group group{.body = {sink.node}, .load = sink.load + own};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) continue;
    if (graph::contains(node.reduced, axis)) group.reduced |= 1 << group.domain.size();
    group.domain.push_back(shape[axis]);
  }
  return group;
}

std::vector<Expr> kept_extents(const Group& group) {
  std::vector<Expr> kept;
  for (int axis = 0; axis < std::ssize(group.domain); ++axis)
    if (!graph::contains(group.reduced, axis)) kept.push_back(group.domain[axis]);
  return kept;
}

class Grouper {
 public:
  Grouper(const Program& program, Load limit, symbolic::Facts& facts)
      : program_(program), limit_(limit), facts_(facts) {}

  void add(const Sink& sink) {
    Group own = group_of(program_, sink);
    std::size_t first = groups_.size() - std::min(groups_.size(), search_limit);
    for (const Dependence& dependence : sink.dependences)
      if (const Placement* source = find(dependence.source)) first = std::max(first, source->group);

    for (std::size_t index = first; index < groups_.size(); ++index) {
      auto outcome = check_legality(sink, own, index);
      if (std::holds_alternative<Place>(outcome) && !(groups_[index].load + own.load).fits(limit_))
        outcome = Boundary{Refusal::TooLarge, index, groups_[index].body.front()};
      if (const Place* place = std::get_if<Place>(&outcome)) return join(sink, own, index, *place);
      if (!own.boundary) own.boundary = std::get<Boundary>(outcome);
    }
    placements_[sink.node] = {groups_.size(), sink.cut, own.reduced != 0};
    groups_.push_back(std::move(own));
  }

  std::vector<Group> finish() { return std::move(groups_); }

 private:
  const Placement* find(NodeId node) const {
    const auto found = placements_.find(node);
    return found == placements_.end() ? nullptr : &found->second;
  }

  /// Knows no costs, but for wording a refusal by the cause of the cut.
  std::variant<Place, Boundary> check_legality(const Sink& sink, const Group& own, std::size_t index) {
    const Group& group = groups_[index];
    std::optional<NodeId> early;
    std::optional<NodeId> late;
    for (const auto& [node, is_in_place] : sink.dependences) {
      const Placement* source = find(node);
      if (!source || source->group != index) continue;
      (source->is_late ? late : early) = node;
      if (source->cut == Cut::TooLarge) return Boundary{Refusal::TooLarge, index, node};
      if (is_in_place) continue;
      if (source->is_late) return Boundary{Refusal::ReductionMustFinish, index, node};
      const bool was_chosen = source->cut == Cut::Repeated;
      return Boundary{was_chosen ? Refusal::RecomputeCostsMore : Refusal::ReadAtOtherPositions, index, node};
    }
    if (late) {
      if (!early && own.reduced == 0 && facts_.are_equal(own.domain, kept_extents(group)))
        return Place::Epilogue;
      return Boundary{Refusal::ReductionMustFinish, index, *late};
    }
    if (!facts_.are_equal(own.domain, group.domain))
      return Boundary{Refusal::DifferentShape, index, group.body.front()};
    if (own.reduced != 0 && group.reduced != 0 && own.reduced != group.reduced)
      return Boundary{Refusal::DifferentReducedAxes, index, group.body.front()};
    return Place::Body;
  }

  void join(const Sink& sink, const Group& own, std::size_t index, Place place) {
    Group& group = groups_[index];
    (place == Place::Body ? group.body : group.epilogue).push_back(sink.node);
    group.reduced |= own.reduced;
    group.load = group.load + own.load;
    placements_[sink.node] = {index, sink.cut, place == Place::Epilogue || own.reduced != 0};
  }

  const Program& program_;
  Load limit_;
  symbolic::Facts& facts_;
  std::vector<Group> groups_;
  std::map<NodeId, Placement> placements_;
};

}  // namespace

std::vector<Group> form_groups(const Program& program, std::span<const Sink> sinks, Load limit,
                               symbolic::Facts& facts) {
  Grouper grouper(program, limit, facts);
  for (const Sink& sink : sinks)
    if (sink.cut != Cut::Input) grouper.add(sink);
  return grouper.finish();
}

}  // namespace skel::fusion
