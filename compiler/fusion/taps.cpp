#include "compiler/fusion/taps.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/symbolic/analysis.hpp"

#include <utility>

namespace skel::fusion {
namespace {

using symbolic::Atom;
using symbolic::AtomKind;

constexpr int offset_reach = 32;
constexpr int extent_reach = 64;
constexpr int channel_limit = 4;

/// A position as one atom that varies, plus a uniform offset.
struct Displaced {
  const Atom* atom;
  Expr offset;
};

std::optional<Displaced> as_displaced(Expr position) {
  const symbolic::Separated parts = separate(position);
  if (parts.terms.size() != 1 || parts.terms[0].factors.size() != 1 || parts.terms[0].coefficient != 1)
    return std::nullopt;
  return Displaced{parts.terms[0].factors[0], parts.uniform};
}

/// One view on the way from a reader to an array. It takes a border, unless it is the first, and then moves.
struct Move {
  AtomKind border;
  /// How much longer than the reader's axis the border's is.
  int surplus;
  int offset;
};

/// How far from `position` the moves lead, the last one first, on an axis so long that no mirror repeats.
int distance_at(int position, int extent, std::span<const Move> moves) {
  int reached = position;
  for (const auto& [border, surplus, offset] : moves | std::views::reverse) {
    const int last = extent + surplus - 1;
    if (border == AtomKind::Clamp) reached = std::clamp(reached, 0, last);
    if (border == AtomKind::Mirror) reached = reached > last ? 2 * last - reached : std::abs(reached);
    reached += offset;
  }
  return reached - position;
}

}  // namespace

TapFinder::TapFinder(std::vector<Expr> first_extents) : first_extents_(std::move(first_extents)) {
  if (first_extents_.size() > 1 && first_extents_.back().is_constant() &&
      first_extents_.back().hint() <= channel_limit)
    channels_ = std::max(static_cast<int>(first_extents_.back().hint()), 1);
}

bool TapFinder::accepts(std::span<const Expr> extents) const {
  return !extents.empty() && extents.size() == first_extents_.size() &&
         (channels_ == 1 || extents.back() == channels_);
}

bool TapFinder::is_near_first(const Kernel& kernel) const {
  return std::ranges::equal(kernel.extents(), first_extents_,
                            [](Expr a, Expr b) { return (a - b).is_constant(); });
}

void TapFinder::merge_channels(Kernel& kernel, symbolic::Algebra& algebra) const {
  if (channels_ == 1) return;
  kernel.axes.pop_back();
  kernel.axes.back().extent *= channels_;
  std::vector<Expr> positions;
  while (positions.size() < kernel.axes.size()) positions.push_back(algebra.variable(std::ssize(positions)));
  const Expr merged = positions.back();
  const Expr column = positions.back() = merged / channels_;
  positions.push_back(merged % channels_);
  transform_expressions(kernel, symbolic::Substitution::of_variables(std::move(positions)));
  // Without the division, a schedule can tell where a bound holds.
  for (Term& term : kernel.terms)
    for (Bound& bound : term.bounds)
      if (const Expr offset = bound.position - column; !offset.varies())
        bound = {merged + offset * channels_, bound.limit * channels_};
}

Expr TapFinder::tie(Expr expr, Expr anchor, int reach) {
  const std::int64_t distance = (expr - anchor).hint();
  if (distance < -reach || distance > reach) return expr;
  assumptions_.insert(equal(expr, anchor + distance));
  return anchor + distance;
}

void TapFinder::restate(Kernel& kernel) {
  for (std::size_t axis = 0; axis < kernel.axes.size(); ++axis)
    kernel.axes[axis].extent = tie(kernel.axes[axis].extent, first_extents_[axis], extent_reach);
  for (Term& term : kernel.terms) {
    // Where a block meets its halo is no part of a stencil's shape, and changes with the size.
    if (term.kind == TermKind::Choose) continue;
    for (auto& [position, limit] : term.bounds) {
      const std::optional<Displaced> place = as_displaced(position);
      if (!place || place->atom->kind != AtomKind::Variable) continue;
      position += tie(place->offset, 0, offset_reach) - place->offset;
      limit = tie(limit, first_extents_[place->atom->a.constant_term()], extent_reach);
    }
  }
}

std::variant<Shift, Split> TapFinder::find_shift(const Kernel& kernel, Expr position, int axis) {
  const Expr extent = kernel.axes[axis].extent;
  std::vector<Move> moves;
  do {
    const std::optional<Displaced> place = as_displaced(position);
    if (!place) return Split::FarReads;
    const Atom& atom = *place->atom;
    if (!atom.is_border() && (atom.kind != AtomKind::Variable || atom.a != axis)) return Split::FarReads;
    const Expr offset = tie(place->offset, 0, offset_reach);
    const Expr surplus = atom.is_border() ? tie(atom.b, first_extents_[axis], extent_reach) - extent : 0;
    if (!offset.is_constant() || !surplus.is_constant() || std::abs(offset.hint()) > offset_reach ||
        std::abs(surplus.hint()) > extent_reach)
      return Split::FarReads;
    moves.push_back({atom.kind, static_cast<int>(surplus.hint()), static_cast<int>(offset.hint())});
    position = atom.a;
  } while (moves.back().border != AtomKind::Variable);

  Shift shift;
  int margin = 0;
  for (const Move& move : moves) {
    shift.distance += move.offset;
    if (moves.size() > 1) margin += std::abs(move.offset) + std::abs(move.surplus);
  }
  const auto from_last = std::ssize(kernel.axes) - (channels_ > 1 ? 2 : 1) - axis;
  if (from_last < 0 || from_last >= std::ssize(fewest_)) {
    if (margin > 0 || shift.distance != 0) return Split::OuterAxis;
    return shift;
  }
  const int scale = from_last == 0 ? channels_ : 1;
  shift.distance *= scale;
  const auto is_wrap = [](const Move& move) { return move.border == AtomKind::Wrap && move.surplus == 0; };
  if (std::ranges::count(moves, AtomKind::Wrap, &Move::border) > 0) {
    shift.wraps = moves.front().offset == 0 && std::all_of(moves.begin(), moves.end() - 1, is_wrap);
    if (!shift.wraps) return Split::WrapBorder;
    return shift;
  }
  // Borders act only within the margins. While those are apart, one extent shows what they do for all.
  fewest_[from_last] = std::max(fewest_[from_last], 2 * margin);
  const int sample = 2 * margin + 1;
  for (int k = 0; k < sample; ++k)
    if (const int distance = distance_at(k, sample, moves) * scale; distance != shift.distance)
      shift.exceptions.push_back({(k < margin ? k : extent - (sample - k)) * scale, scale, distance});
  return shift;
}

std::variant<Tap, Split> TapFinder::find(const Kernel& kernel, TermId load) {
  const std::vector<Expr>& positions = kernel[load].positions;
  if (positions.size() != kernel.axes.size()) return Split::FarReads;
  Tap tap{load, kernel[load].array};
  for (int axis = 0; axis < std::ssize(positions); ++axis) {
    std::variant<Shift, Split> shift = find_shift(kernel, positions[axis], axis);
    if (const Split* split = std::get_if<Split>(&shift)) return *split;
    if (channels_ == 1 || axis + 1 < std::ssize(positions))
      tap.row = std::exchange(tap.column, std::move(std::get<Shift>(shift)));
  }
  return tap;
}

}  // namespace skel::fusion
