#include "compiler/schedule/scan/scanner.hpp"

namespace skel::schedule {

Tuple Scanner::flagged(Tuple part, Value starts_row) const {
  if (crosses_rows_) part.push_back(starts_row);
  return part;
}

Tuple Scanner::lift(Point& point, Expr place) const {
  return flagged(monoid_.lift(point), equal(emitter_.lower(place), 0));
}

Tuple Scanner::combine(const Tuple& earlier, const Tuple& later) const {
  if (!crosses_rows_) return monoid_.combine(earlier, later);
  Tuple part = monoid_.combine(select(later.back(), monoid_.identity(), earlier), later);
  part.push_back(earlier.back() | later.back());
  return part;
}

Tuple Scanner::accumulate(const Tuple& total, const Tuple& part) const {
  if (!crosses_rows_) return monoid_.accumulate(total, part);
  Tuple sum = monoid_.accumulate(select(part.back(), monoid_.empty_total(), total), part);
  sum.push_back(total.back() | part.back());
  return sum;
}

Tuple Scanner::settle(const Tuple& total) const {
  Tuple part = monoid_.settle(total);
  if (crosses_rows_) part.push_back(total.back());
  return part;
}

Tuple Scanner::from_earlier_lane(const Tuple& part, int distance, Expr reach) const {
  Tuple moved;
  for (const Value value : part) moved.push_back(shuffle_up(value, distance));
  return select(convert(ScalarType::I32, emitter_.lower(reach)) >= distance, moved, identity());
}

Tuple Scanner::scan_warp(Tuple part, int spacing, int width, Expr reach) const {
  for (int distance = spacing; distance < width; distance *= 2)
    part = combine(from_earlier_lane(part, distance, reach), part);
  return part;
}

Tuple shuffle_from(const Tuple& tuple, Value lane) {
  Tuple moved;
  for (const Value value : tuple) moved.push_back(shuffle_from(value, lane));
  return moved;
}

}  // namespace skel::schedule
