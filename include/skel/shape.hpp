#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <string>

#include "skel/extent.hpp"

namespace skel {

inline constexpr int max_rank = 8;

/// The extents of an array, outermost first. `Shape{}` has rank 0 and one element.
class Shape {
 public:
  Shape() = default;
  /// Throws `ShapeError` beyond `max_rank` extents, as does `push_back`.
  Shape(std::initializer_list<Extent> extents);
  /// From a range of integers, for a rank that is known only at run time.
  template <class R>
    requires requires(const R& extents) { Extent{*std::begin(extents)}; }
  explicit Shape(const R& extents) {
    for (const Extent extent : extents) push_back(extent);
  }

  int rank() const { return rank_; }
  /// The number of elements. Throws `ShapeError` if it overflows.
  Extent size() const;
  /// A negative axis counts from the end. Throws `ShapeError` if there is no such axis.
  Extent operator[](int axis) const { return extents_[checked(axis)]; }
  Extent& operator[](int axis) { return extents_[checked(axis)]; }

  void push_back(Extent extent);
  const Extent* begin() const { return extents_.data(); }
  const Extent* end() const { return extents_.data() + rank_; }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (int axis = 0; axis < a.rank_; ++axis)
      if (a[axis] != b[axis]) return false;
    return true;
  }

 private:
  std::size_t checked(int axis) const {
    if (axis < -rank_ || axis >= rank_) throw_absent(axis);
    return static_cast<std::size_t>(axis < 0 ? axis + rank_ : axis);
  }
  [[noreturn]] void throw_absent(int axis) const;

  int rank_ = 0;
  std::array<Extent, max_rank> extents_;
};

/// As in "{2, 3}".
std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace skel
