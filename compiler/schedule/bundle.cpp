#include "compiler/schedule/bundle.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace skel::schedule {
namespace {

/// The most work to unroll.
constexpr int straight_line_work = 1024;

struct Access {
  Expr index;
  ScalarType type;
};

std::vector<Access> consecutive_accesses(const Kernel& kernel, int axis) {
  std::vector<Access> accesses;
  for (const TermId id : body_terms(kernel, fusion::Reach::Always))
    if (kernel[id].kind == fusion::TermKind::Load) accesses.push_back({kernel[id].index, kernel[id].type});
  for (const fusion::Store& store : kernel.stores)
    accesses.push_back({store.index, kernel[store.value].type});
  std::erase_if(accesses, [&](const Access& access) { return stride(access.index, axis) != Expr(1); });
  return accesses;
}

int affordable_copies(const Kernel& kernel) {
  return static_cast<int>(std::bit_floor<unsigned>(std::max(straight_line_work / kernel.work(), 1)));
}

}  // namespace

int gpu_group_size(const runtime::Target& target) {
  return static_cast<int>(std::bit_floor<unsigned>(std::min(target.max_group_size, 256)));
}

int bundle_width(const Kernel& kernel, int axis) {
  const std::vector<Access> accesses = consecutive_accesses(kernel, axis);
  int widest = accesses.empty() ? widest_access : 1;
  for (const Access& access : accesses) widest = std::max(widest, size_of(access.type));
  return std::min(widest_access / widest, affordable_copies(kernel));
}

int bundle_count(const Kernel& kernel, int width, int elements) {
  return std::max(std::min(elements, affordable_copies(kernel)) / width, 1);
}

Expr alignment_condition(const Kernel& kernel, int axis, int width) {
  std::set<Expr> multiples;
  for (const Access& access : consecutive_accesses(kernel, axis)) {
    const symbolic::Separated parts = separate(access.index);
    multiples.insert(parts.uniform);
    for (const symbolic::VaryingTerm& term : parts.terms) {
      const symbolic::Atom& factor = *term.factors.front();
      if (factor.kind != symbolic::AtomKind::Variable || factor.a != axis) multiples.insert(term.coefficient);
    }
  }
  Expr condition = 1;
  for (const Expr multiple : multiples) {
    // Two of a stencil's neighbours are never both aligned, and then there is nothing to guard.
    for (int distance = 1; distance < width; ++distance)
      if (multiples.contains(multiple + distance)) return 0;
    condition *= equal(multiple % width, 0);
  }
  return condition;
}

int flat_bundle_width(const Kernel& kernel, symbolic::Facts& facts) {
  if (kernel.axes.empty()) return 1;
  const int axis = static_cast<int>(kernel.axes.size()) - 1;
  const int width = bundle_width(kernel, axis);
  if (width == 1) return 1;
  const Expr rows_are_whole = axis == 0 ? 1 : equal(kernel.axes.back().extent % width, 0);
  return facts.holds(alignment_condition(kernel, axis, width) * rows_are_whole) ? width : 1;
}

Bundle::Bundle(Emitter& emitter, const Kernel& kernel, Coordinates first, int axis, int width)
    : emitter_(&emitter), kernel_(&kernel), axis_(axis) {
  points_.emplace_back(emitter, kernel, first);
  while (std::ssize(points_) < width) {
    first[axis] += 1;
    points_.emplace_back(emitter, kernel, first);
  }
  for (const TermId id : body_terms(kernel, fusion::Reach::Always)) {
    if (kernel[id].kind != fusion::TermKind::Load || !is_vector(kernel[id].index)) continue;
    const auto [index, offset] = emitter.address(points_.front().at(kernel[id].index));
    const std::vector<Value> values =
        emitter.load_vector(emitter.input(kernel[id].array), index, offset, width);
    for (int i = 0; i < width; ++i) points_[i].provide(id, values[i]);
  }
}

bool Bundle::is_vector(Expr index) const { return points_.size() > 1 && stride(index, axis_) == Expr(1); }

void Bundle::compute() {
  for (Point& point : points_) point.compute(kernel_->stores);
}

void Bundle::move_to(Coordinates first) {
  for (Point& point : points_) {
    Point moved(*emitter_, *kernel_, first);
    for (const fusion::Store& store : kernel_->stores) moved.provide(store.value, point.value(store.value));
    point = std::move(moved);
    first[axis_] += 1;
  }
}

void Bundle::store() {
  compute();
  for (const fusion::Store& store : kernel_->stores) {
    if (!is_vector(store.index)) {
      for (Point& point : points_) point.store({&store, 1});
      continue;
    }
    std::vector<Value> values;
    values.reserve(points_.size());
    for (Point& point : points_) values.push_back(point.value(store.value));
    const auto [index, offset] = emitter_->address(points_.front().at(store.index));
    emitter_->store_vector(emitter_->output(store.array), index, offset, values);
  }
}

}  // namespace skel::schedule
