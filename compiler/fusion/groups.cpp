#include "compiler/fusion/groups.hpp"

#include <algorithm>
#include <map>
#include <variant>

namespace skel::fusion {
namespace {

using program::Kind;

/// How many groups a sink tries, which keeps the search linear.
constexpr std::size_t search_limit = 16;
/// One group of lanes takes a whole row, so rows must be short, or many enough to occupy a device.
constexpr std::int64_t longest_lone_row = 1 << 13;
constexpr std::int64_t longest_of_few_rows = 1 << 16;
constexpr std::int64_t fewest_long_rows = 256;
/// Rows that lie side by side in memory go so many to a group.
constexpr std::int64_t neighbouring_rows = 32;
/// A thread needs a strip of so many of them to read quickly, and keeps so many points in its cache.
constexpr std::int64_t strip_rows = 512;
constexpr std::int64_t cached_points = 1 << 16;

/// When the rest of its kernel can use a sink's value.
enum class Known : std::uint8_t {
  AtEachPoint,
  /// At each point, but it depends on the kernel's scans.
  AlongScan,
  /// Once for each position on the axes that are not reduced.
  ForEachRow,
  Afterwards,
};

struct Placement {
  std::size_t group;
  Cut cut;
  Known known = Known::AtEachPoint;
  /// The first pass over the row in which it is known.
  int phase = 0;
  Form form = Form::Map;
};

Form form_of(const program::Node& node) {
  if (!is_collective(node)) return Form::Map;
  switch (node.kind) {
    case Kind::Reduce: return Form::Reduce;
    case Kind::Scan: return Form::Scan;
    case Kind::Sort: return Form::Sort;
    default: return Form::Scatter;
  }
}

/// The first word of a binned sum stands for all of them, so that the limit does not part them.
int reductions_in(const program::Node& node) {
  if (node.reducer == program::Reducer::Binned) return node.component == 0 ? 3 : 0;
  return is_collective(node) ? 1 : 0;
}

/// The group that holds nothing but this sink.
Group group_of(const Program& program, const Sink& sink) {
  const program::Node& node = program[sink.node];
  const std::vector<Expr>& shape = domain_of(program, node);
  const Load own{.arrays = 1, .arguments = 1, .reductions = reductions_in(node)};
  Group group{.form = form_of(node),
              .body = {{sink.node}},
              .load = sink.load + own,
              .is_transposed = sink.is_transposed};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) continue;
    if (is_collective(node) && graph::contains(node.reduced, axis)) group.reduced |= 1 << group.domain.size();
    group.domain.push_back(shape[axis]);
  }
  return group;
}

std::vector<Expr> extents(const Group& group, bool reduced) {
  std::vector<Expr> chosen;
  for (int axis = 0; axis < std::ssize(group.domain); ++axis)
    if (graph::contains(group.reduced, axis) == reduced) chosen.push_back(group.domain[axis]);
  return chosen;
}

/// What a sink takes from the group that it would join.
struct Needs {
  std::optional<NodeId> point;
  std::optional<NodeId> scan;
  std::optional<NodeId> row;
  /// How it reads the values that are known for each row, if that is one way.
  std::optional<program::Spread> row_spread;
  int phase = 0;
};

class Grouper {
 public:
  Grouper(const Program& program, Load limit, bool is_gpu, symbolic::Facts& facts)
      : program_(program), limit_(limit), is_gpu_(is_gpu), facts_(facts) {}

  void add(const Sink& sink) {
    Group own = group_of(program_, sink);
    std::size_t first = groups_.size() - std::min(groups_.size(), search_limit);
    for (const Dependence& dependence : sink.dependences)
      if (const Placement* source = find(dependence.source)) first = std::max(first, source->group);

    for (std::size_t index = first; index < groups_.size(); ++index) {
      Outcome<Placement> outcome = check_legality(sink, own, index);
      if (const auto* place = std::get_if<Placement>(&outcome)) {
        const std::optional<Boundary> objection = check_profit(own, *place);
        if (!objection) return join(sink, own, *place);
        outcome = *objection;
      }
      if (!own.boundary) own.boundary = std::get<Boundary>(outcome);
    }
    record(sink, own, {groups_.size(), sink.cut});
    groups_.push_back(std::move(own));
  }

  std::vector<Group> finish() { return std::move(groups_); }

 private:
  template <class T>
  using Outcome = std::variant<T, Boundary>;

  const Placement* find(NodeId node) const {
    const auto found = placements_.find(node);
    return found == placements_.end() ? nullptr : &found->second;
  }

  Outcome<Needs> find_needs(const Sink& sink, const Group& own, std::size_t index) const {
    Needs needs;
    for (const auto& [node, spread] : sink.dependences) {
      const Placement* source = find(node);
      if (!source || source->group != index) continue;
      if (source->cut == Cut::TooLarge) return Boundary{Refusal::TooLarge, index, node};
      if (source->known == Known::Afterwards) return Boundary{Refusal::ArrayMustBeComplete, index, node};
      if (scatter_base(program_[sink.node]) == node) return Boundary{Refusal::BaseMustBeStored, index, node};
      needs.phase = std::max(needs.phase, source->phase);
      if (source->known == Known::ForEachRow) {
        needs.row_spread = !needs.row || needs.row_spread == spread ? spread : std::nullopt;
        needs.row = node;
      } else if (spread == program::whole_spread(own.domain)) {
        (source->known == Known::AlongScan ? needs.scan : needs.point) = node;
      } else {
        const bool was_chosen = source->cut == Cut::Repeated || source->cut == Cut::Loop;
        return Boundary{was_chosen ? Refusal::RecomputeCostsMore : Refusal::ReadAtOtherPositions, index,
                        node};
      }
    }
    return needs;
  }

  /// The form of a kernel that does the work of both, if there is one.
  std::optional<Form> merge_forms(Form group, const Group& own) const {
    if (group == Form::Sort || own.form == Form::Sort) return std::nullopt;
    if (group == Form::Map) return own.form;
    if (own.form == Form::Map || own.form == group) return group;
    if (group == Form::Rows && own.form == Form::Reduce) return group;
    if (group == Form::Scan && program_[own.body.front().node].reducer == program::Reducer::Place)
      return group;
    return std::nullopt;
  }

  /// Knows no costs, but for wording a refusal by the cause of the cut.
  Outcome<Placement> check_legality(const Sink& sink, const Group& own, std::size_t index) {
    const Outcome<Needs> outcome = find_needs(sink, own, index);
    if (const auto* boundary = std::get_if<Boundary>(&outcome)) return *boundary;
    const auto& needs = std::get<Needs>(outcome);
    const Group& group = groups_[index];
    const auto refuse = [&](Refusal refusal) {
      return needs.row ? Boundary{Refusal::ReductionMustFinish, index, *needs.row}
                       : Boundary{refusal, index, group.body.front().node};
    };
    Placement place{index, sink.cut, needs.scan ? Known::AlongScan : Known::AtEachPoint, needs.phase,
                    group.form};

    const bool is_row_wise =
        needs.row && !needs.point && needs.row_spread == program::whole_spread(own.domain);
    if (is_row_wise && own.form == Form::Map && facts_.are_equal(own.domain, extents(group, false))) {
      place.known = Known::ForEachRow;
      return place;
    }
    if (needs.row && needs.row_spread != (program::whole_spread(group.domain) & ~group.reduced))
      return refuse(Refusal::ReductionMustFinish);
    if (!facts_.are_equal(own.domain, group.domain)) return refuse(Refusal::DifferentShape);
    const std::optional<Form> form = merge_forms(group.form, own);
    if (!form) return refuse(Refusal::DifferentForm);
    if (own.reduced != 0 && group.reduced != 0 && own.reduced != group.reduced)
      return refuse(Refusal::DifferentReducedAxes);
    if (needs.scan && own.form == Form::Scan) return Boundary{Refusal::ScanOfScan, index, *needs.scan};
    place.form = needs.row ? Form::Rows : *form;
    return place;
  }

  std::optional<Boundary> check_profit(const Group& own, const Placement& place) {
    const Group& group = groups_[place.group];
    const auto refuse = [&](Refusal refusal) {
      return Boundary{refusal, place.group, group.body.front().node};
    };
    if (!(group.load + own.load).fits(limit_)) return refuse(Refusal::TooLarge);
    if (place.form != Form::Rows || group.form == Form::Rows) return std::nullopt;
    const std::optional<Refusal> refusal = check_rows(group);
    if (!refusal) return std::nullopt;
    const auto reduces = [&](const Group::Member& member) { return is_collective(program_[member.node]); };
    return Boundary{*refusal, place.group, std::ranges::find_if(group.body, reduces)->node};
  }

  /// Why a group of lanes should not take each row through all its passes.
  std::optional<Refusal> check_rows(const Group& group) {
    const auto unless = [&](Expr suits, Refusal refusal) {
      return facts_.prefers(suits) ? std::nullopt : std::optional(refusal);
    };
    const std::vector<Expr> kept = extents(group, false);
    const Expr length = product(extents(group, true));
    const Expr may_be_lone = less(length, longest_lone_row + 1);
    if (kept.empty()) return unless(may_be_lone, Refusal::RowsTooLong);
    const bool are_side_by_side =
        group.is_transposed || !graph::contains(group.reduced, static_cast<int>(group.domain.size()) - 1);
    if (are_side_by_side && !is_gpu_)
      return unless(may_be_lone * less(length * min(kept.back(), strip_rows), cached_points + 1),
                    Refusal::RowsLeaveCache);
    const Expr are_many =
        less(fewest_long_rows * (are_side_by_side ? neighbouring_rows : 1) - 1, product(kept));
    return unless(max(less(length, longest_of_few_rows + 1), are_many), Refusal::RowsTooLong);
  }

  void join(const Sink& sink, const Group& own, const Placement& place) {
    Group& group = groups_[place.group];
    if (place.known == Known::ForEachRow)
      group.epilogue.push_back(sink.node);
    else
      group.body.push_back({sink.node, place.phase});
    group.form = place.form;
    group.reduced |= own.reduced;
    group.is_transposed |= own.is_transposed;
    group.load = group.load + own.load;
    record(sink, own, place);
  }

  void record(const Sink& sink, const Group& own, Placement place) {
    if (own.form == Form::Reduce) ++place.phase;
    if (own.form != Form::Map)
      place.known = own.form == Form::Reduce ? Known::ForEachRow
                    : own.form == Form::Scan ? Known::AlongScan
                                             : Known::Afterwards;
    placements_[sink.node] = place;
  }

  const Program& program_;
  Load limit_;
  bool is_gpu_;
  symbolic::Facts& facts_;
  std::vector<Group> groups_;
  std::map<NodeId, Placement> placements_;
};

}  // namespace

std::vector<Group> form_groups(const Program& program, std::span<const Sink> sinks, Load limit, bool is_gpu,
                               symbolic::Facts& facts) {
  Grouper grouper(program, limit, is_gpu, facts);
  for (const Sink& sink : sinks)
    if (sink.cut != Cut::Input) grouper.add(sink);
  return grouper.finish();
}

}  // namespace skel::fusion
