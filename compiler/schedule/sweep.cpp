#include "compiler/schedule/sweep.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/graph/callee.hpp"

namespace skel::schedule {

int choose_lanes(const Kernel& kernel, const runtime::Target& target) {
  constexpr int long_body = 128;
  // Positions and scalars that a call takes are likely to make addresses, and to need no vector.
  std::vector<bool> is_argument(kernel.terms.size());
  int body = kernel.work();
  for (const fusion::Term& term : kernel.terms) {
    // A loop's work allows for its trips.
    if (term.kind == fusion::TermKind::Loop) body -= cost_of(term);
    if (term.kind != fusion::TermKind::Call || term.component != 0) continue;
    for (const TermId id : term.operands)
      is_argument[index_of(id)] =
          kernel[id].kind == fusion::TermKind::Index || kernel[id].kind == fusion::TermKind::Scalar;
    body -= cost_of(term) - term.callee->cost;
  }
  int widest = 1;
  for (std::size_t k = 0; k < kernel.terms.size(); ++k)
    if (!is_argument[k]) widest = std::max(widest, size_of(working_type(kernel.terms[k].type)));
  // Two registers a value hide the latency of a chain of arithmetic, and fill a cache line.
  // A long body has enough to do meanwhile, and takes half as long to compile with one.
  const int registers = body < long_body ? 2 : 1;
  return std::clamp(registers * target.vector_bytes / widest, 8, 64);
}

bool lanes_share_results(const Kernel& kernel, symbolic::Facts& facts) {
  constexpr int shortest_shared_row = 32;
  const Expr outputs = product(kernel.extents(false));
  const Expr is_long = less(shortest_shared_row - 1, product(kernel.extents(true)));
  return outputs == 1 ||
         facts.prefers(kernel.reduces_along_memory ? is_long : is_long * less(outputs, few_outputs + 1));
}

Sweep::Sweep(Emitter& emitter, const Kernel& kernel, int first_axis, int end_axis,
             std::span<const fusion::Bound> assumed)
    : emitter_(emitter), kernel_(kernel), interior_{kernel} {
  const std::vector<Expr> extents = kernel.extents();
  row_extents_.assign(extents.begin() + first_axis, extents.begin() + end_axis);
  if (row_extents_.empty()) return;
  if (row_extents_.size() > 1 && emitter.context().facts.holds(less(row_extents_.back(), shortest_row))) {
    lane_extents_ = std::exchange(row_extents_, {});
    return;
  }
  lane_extents_ = {row_extents_.back()};
  row_extents_.pop_back();
  interior_ = find_interior(kernel, end_axis - 1);
  interior_.bounds.insert(interior_.bounds.end(), assumed.begin(), assumed.end());
}

void Sweep::run(const Coordinates& outer, Expr begin, Expr end, std::optional<Expr> skew,
                const Visitor& visit) const {
  if (row_extents_.empty()) return run_row(outer, 0, begin, end, skew, visit);
  const Expr width = lane_extents_.front();
  const ir::Variable next(emitter_.lower(begin / width));
  emitter_.loop([&] { return next.get() * emitter_.lower(width) < emitter_.lower(end); },
                [&] {
                  const Expr row = emitter_.bind(next.get());
                  Coordinates coordinates = unflatten(row, row_extents_);
                  for (Expr& coordinate : coordinates) coordinate = emitter_.bind(emitter_.lower(coordinate));
                  const Expr origin = row * width;
                  run_row(join(outer, coordinates), origin,
                          emitter_.bind(max(emitter_.lower(begin - origin), 0)),
                          emitter_.lesser(end - origin, width), skew, visit);
                  next.set(emitter_.lower(row + 1));
                });
}

void Sweep::run_row(const Coordinates& row, Expr origin, Expr begin, Expr end, std::optional<Expr> skew,
                    const Visitor& visit) const {
  take_row(row, origin, begin, end, skew, false, visit);
}

void Sweep::cover_row(const Coordinates& row, Expr begin, Expr end, const Visitor& visit) const {
  take_row(row, 0, begin, end, std::nullopt, true, visit);
}

void Sweep::take_row(const Coordinates& row, Expr origin, Expr begin, Expr end, std::optional<Expr> skew,
                     bool may_repeat, const Visitor& visit) const {
  const int lanes = emitter_.group_size();
  const Value first = emitter_.lower(begin);
  const Value stop = emitter_.lower(end);
  const ir::Variable column(skew ? first - (emitter_.lower(origin + begin + *skew) & (lanes - 1)) : first);
  const auto step = [&](const Kernel& kernel, Value start, bool is_whole) {
    const Expr own = emitter_.bind(start) + emitter_.lane();
    visit({kernel, join(row, unflatten(own, lane_extents_)), origin + own, is_whole});
  };
  const auto plain_start = [&] { return may_repeat ? min(column.get(), stop - lanes) : column.get(); };
  const auto is_plain = [&] {
    const Value start = plain_start();
    const Value has_room =
        may_repeat ? (column.get() < stop) & (first <= stop - lanes) : start <= stop - lanes;
    const Value fits = has_room & is_interior(row, emitter_.bind(start));
    return skew ? fits & (start >= first) : fits;
  };
  emitter_.loop([&] { return column.get() < stop; },
                [&] {
                  emitter_.loop(is_plain, [&] {
                    step(interior_.kernel, plain_start(), true);
                    column.set(column.get() + lanes);
                  });
                  const Value start = column.get();
                  emitter_.when(start < stop, [&] {
                    const Value own = start + emitter_.lower(emitter_.lane());
                    emitter_.when(skew ? (own < stop) & (own >= first) : own < stop,
                                  [&] { step(kernel_, start, false); });
                  });
                  column.set(start + lanes);
                });
}

Value Sweep::is_interior(const Coordinates& row, Expr column) const {
  Value inside = emitter_.constant(ScalarType::Bool, true);
  // The positions are linear, so the first and last lanes speak for all.
  for (const int lane : {0, emitter_.group_size() - 1}) {
    auto at = symbolic::Substitution::of_variables(join(row, {column + lane}));
    for (const auto& [position, limit] : interior_.bounds)
      inside = inside & emitter_.within(at(position), limit);
  }
  return inside;
}

}  // namespace skel::schedule
