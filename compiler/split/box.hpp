#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/device/stream.hpp"
#include "skel/shape.hpp"

namespace skel::split {

/// The positions from `begin` up to but not including `end`.
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return std::max<std::int64_t>(end - begin, 0); }
  bool is_empty() const { return end <= begin; }
  bool contains(Range inner) const { return begin <= inner.begin && inner.end <= end; }
  Range operator+(std::int64_t offset) const { return {begin + offset, end + offset}; }
  Range operator-(std::int64_t offset) const { return *this + -offset; }
  /// What both hold.
  Range operator&(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool operator==(const Range&) const = default;
};

/// A rectangular region of an array. Where it reaches beyond the array, the array repeats, as a wrap border
/// has it.
class Box {
 public:
  Box() = default;
  /// All of an array.
  explicit Box(const Shape& shape);

  int rank() const { return rank_; }
  Range operator[](int axis) const { return ranges_[axis]; }
  Range& operator[](int axis) { return ranges_[axis]; }
  Box with(int axis, Range range) const;

  Shape shape() const;
  /// The number of elements, for judging costs.
  double volume() const;
  bool is_empty() const;
  bool contains(const Box& inner) const;
  Box operator&(const Box& other) const;
  /// The least box that holds both.
  Box operator|(const Box& other) const;
  /// The same elements, counted from the first of `frame`.
  Box within(const Box& frame) const;
  bool operator==(const Box&) const = default;

 private:
  int rank_ = 0;
  std::array<Range, max_rank> ranges_{};
};

/// As in "[0:4, 2:8]".
std::string to_string(const Box& box);

/// The copies that move `moved` between dense memories that hold `from` and `to`, which both contain it.
std::vector<runtime::Rows> rows_of(const Box& moved, const Box& from, const Box& to,
                                   std::size_t element_bytes);

/// Rounds towards minus infinity. `divisor` is positive.
constexpr std::int64_t floor_divide(std::int64_t value, std::int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t ceil_divide(std::int64_t value, std::int64_t divisor) {
  return -floor_divide(-value, divisor);
}

}  // namespace skel::split
