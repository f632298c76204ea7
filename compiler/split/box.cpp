#include "compiler/split/box.hpp"

#include <fmt/core.h>

namespace skel::split {

Box::Box(const Shape& shape) {
  for (const Extent extent : shape) ranges_[rank_++] = {0, extent.hint()};
}

Box Box::with(int axis, Range range) const {
  Box changed = *this;
  changed[axis] = range;
  return changed;
}

Shape Box::shape() const {
  Shape extents;
  for (int axis = 0; axis < rank_; ++axis) extents.push_back(ranges_[axis].size());
  return extents;
}

double Box::volume() const {
  double product = 1;
  for (int axis = 0; axis < rank_; ++axis) product *= static_cast<double>(ranges_[axis].size());
  return product;
}

bool Box::is_empty() const { return volume() == 0; }

bool Box::contains(const Box& inner) const {
  for (int axis = 0; axis < rank_; ++axis)
    if (!ranges_[axis].contains(inner[axis])) return false;
  return true;
}

Box Box::operator&(const Box& other) const {
  Box both = *this;
  for (int axis = 0; axis < rank_; ++axis) both[axis] = both[axis] & other[axis];
  return both;
}

Box Box::operator|(const Box& other) const {
  Box hull = *this;
  for (int axis = 0; axis < rank_; ++axis)
    hull[axis] = {std::min(hull[axis].begin, other[axis].begin), std::max(hull[axis].end, other[axis].end)};
  return hull;
}

Box Box::within(const Box& frame) const {
  Box relative = *this;
  for (int axis = 0; axis < rank_; ++axis) relative[axis] = relative[axis] - frame[axis].begin;
  return relative;
}

std::string to_string(const Box& box) {
  std::string text = "[";
  for (int axis = 0; axis < box.rank(); ++axis)
    text += fmt::format("{}{}:{}", axis > 0 ? ", " : "", box[axis].begin, box[axis].end);
  return text + "]";
}

std::vector<runtime::Rows> rows_of(const Box& moved, const Box& from, const Box& to,
                                   std::size_t element_bytes) {
  struct Run {
    std::size_t count;
    std::size_t from_pitch;
    std::size_t to_pitch;
  };
  // From the innermost axis out. One that continues the run before it on both sides joins that run.
  std::vector<Run> runs{{element_bytes, 1, 1}};
  runtime::Rows first;
  std::size_t from_pitch = element_bytes;
  std::size_t to_pitch = element_bytes;
  for (int axis = moved.rank() - 1; axis >= 0; --axis) {
    const auto count = static_cast<std::size_t>(moved[axis].size());
    first.from.offset += (moved[axis].begin - from[axis].begin) * from_pitch;
    first.to.offset += (moved[axis].begin - to[axis].begin) * to_pitch;
    Run& inner = runs.back();
    if (inner.count * inner.from_pitch == from_pitch && inner.count * inner.to_pitch == to_pitch)
      inner.count *= count;
    else if (count > 1)
      runs.push_back({count, from_pitch, to_pitch});
    from_pitch *= from[axis].size();
    to_pitch *= to[axis].size();
  }

  first.length = runs.front().count;
  runs.erase(runs.begin());
  if (!runs.empty()) {
    first.count = runs.front().count;
    first.from.pitch = runs.front().from_pitch;
    first.to.pitch = runs.front().to_pitch;
    runs.erase(runs.begin());
  }
  std::vector<runtime::Rows> all{first};
  for (const Run& run : runs) {
    const std::size_t inner = all.size();
    for (std::size_t k = inner; k < inner * run.count; ++k) {
      runtime::Rows next = all[k - inner];
      next.from.offset += run.from_pitch;
      next.to.offset += run.to_pitch;
      all.push_back(next);
    }
  }
  return all;
}

}  // namespace skel::split
