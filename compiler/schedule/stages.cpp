#include "compiler/schedule/stages.hpp"

#include <algorithm>

namespace skel::schedule {

namespace {

bool is_near_start(Expr position, Expr extent) { return 2 * position.hint() < extent.hint(); }

}  // namespace

Tiling::Tiling(const Kernel& chain, int width)
    : width_(width), is_line_(chain.axes.size() == 1), batch_(chain.extents()) {
  const Expr pieces = ceil_div(batch_.back(), width);
  batch_.pop_back();
  rows_ = is_line_ ? pieces : batch_.back();
  strips_ = is_line_ ? 1 : pieces;
  if (!is_line_) batch_.pop_back();
}

void Tiling::locate(Emitter& emitter, Expr height) {
  corner_ = unflatten(emitter.group(), join(batch_, {ceil_div(rows_, height), strips_}));
  Expr& top = corner_[batch_.size()];
  top *= height;
  corner_.back() *= width_;
  for (Expr& coordinate : corner_) coordinate = emitter.bind(emitter.lower(coordinate));
  own_height_ = emitter.lesser(height, rows_ - top);
}

Coordinates Tiling::at(Expr row, Expr column) const {
  if (is_line_) return {(corner_.front() + row) * width_ + column};
  Coordinates here = corner_;
  here[batch_.size()] += row;
  here.back() += column;
  return here;
}

bool has_loads(const Stage& stage) {
  return std::ranges::any_of(stage.kernel.terms, [](const fusion::Term& term) {
    return term.kind == fusion::TermKind::Load && term.index.varies();
  });
}

Stage lengthened(Stage stage, Expr rows) {
  if (rows == 0) return stage;
  Expr& extent = stage.kernel.axes.rbegin()[1].extent;
  for (fusion::Tap& tap : stage.taps)
    for (fusion::Shift::Exception& exception : tap.row.exceptions)
      if (!is_near_start(exception.position, extent)) exception.position += rows;
  extent += rows;
  return stage;
}

Expr row_count(const Stage& stage) {
  return stage.kernel.axes.size() > 1 ? stage.kernel.axes.rbegin()[1].extent : 1;
}

std::vector<fusion::Bound> regular_bounds(const Stage& stage, symbolic::Algebra& algebra) {
  std::vector<fusion::Bound> bounds;
  const auto add = [&](fusion::Shift fusion::Tap::* along, std::int64_t axis) {
    const Expr extent = stage.kernel.axes[axis].extent;
    std::int64_t before = 0;
    std::int64_t after = 0;
    for (const fusion::Tap& tap : stage.taps) {
      for (const auto& [position, length, distance] : (tap.*along).exceptions) {
        if (is_near_start(position, extent))
          before = std::max(before, position.constant_term() + length);
        else
          after = std::max(after, (extent - position).constant_term());
      }
    }
    if (before + after > 0) bounds.push_back({algebra.variable(axis) - before, extent - before - after});
  };
  const auto rank = std::ssize(stage.kernel.axes);
  if (rank > 1) add(&fusion::Tap::row, rank - 2);
  add(&fusion::Tap::column, rank - 1);
  return bounds;
}

void provide_taps(Point& point, const Stage& stage, const Coordinates& here, bool is_regular,
                  const WindowReader& read) {
  Emitter& emitter = point.emitter();
  const auto resolve = [&](const fusion::Shift& shift, int from_last, const auto& read_at) {
    Value value = read_at(shift.distance);
    if (is_regular) return value;
    for (const auto& [position, length, distance] : shift.exceptions) {
      value = select(emitter.within(here.rbegin()[from_last] - position, length), read_at(distance), value);
    }
    return value;
  };
  for (std::size_t k = 0; k < stage.taps.size(); ++k) {
    const fusion::Tap& tap = stage.taps[k];
    point.provide(tap.term, resolve(tap.column, 0, [&](int columns) {
                    return resolve(tap.row, 1, [&](int rows) { return read(k, rows, columns); });
                  }));
  }
}

}  // namespace skel::schedule
