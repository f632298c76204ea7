#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "matrix.h"
#include "vector.h"

// Containers that stand for their own positions, and store nothing.
namespace skelcl {

class Index {
  template <class Integer>
  using BoolIfInteger = std::enable_if_t<std::is_integral_v<Integer>, bool>;

 public:
  using index_type = std::size_t;

  Index(index_type index = 0) : index_(index) {}

  operator index_type() const { return index_; }
  index_type get() const { return index_; }

  friend bool operator==(Index a, Index b) { return a.index_ == b.index_; }
  friend bool operator!=(Index a, Index b) { return a.index_ != b.index_; }
  // With a conversion each way, an integer would otherwise make these ambiguous.
  template <class Integer>
  friend BoolIfInteger<Integer> operator==(Index a, Integer b) {
    return a.index_ == static_cast<index_type>(b);
  }
  template <class Integer>
  friend BoolIfInteger<Integer> operator==(Integer a, Index b) {
    return static_cast<index_type>(a) == b.index_;
  }
  template <class Integer>
  friend BoolIfInteger<Integer> operator!=(Index a, Integer b) {
    return a.index_ != static_cast<index_type>(b);
  }
  template <class Integer>
  friend BoolIfInteger<Integer> operator!=(Integer a, Index b) {
    return static_cast<index_type>(a) != b.index_;
  }

 private:
  index_type index_;
};

class IndexPoint {
 public:
  /// The row comes first.
  using indexPoint_type = std::pair<Index, Index>;

  IndexPoint() = default;
  IndexPoint(Index row, Index column) : column_(column), row_(row) {}
  IndexPoint(const indexPoint_type& point) : IndexPoint(point.first, point.second) {}

  operator indexPoint_type() const { return get(); }
  indexPoint_type get() const { return {row_, column_}; }
  const Index& x() const { return column_; }
  const Index& y() const { return row_; }
  const Index& columnID() const { return column_; }
  const Index& rowID() const { return row_; }

  friend bool operator==(const IndexPoint& a, const IndexPoint& b) {
    return a.row_ == b.row_ && a.column_ == b.column_;
  }
  friend bool operator!=(const IndexPoint& a, const IndexPoint& b) { return !(a == b); }

 private:
  // In the order of the devices' struct.
  Index column_;
  Index row_;
};

template <>
class Vector<Index> : public detail::Distributed<Vector, Index, detail::Store> {
  using Dist = detail::Distribution<Vector>;

 public:
  using value_type = Index;
  using size_type = std::size_t;

  Vector(size_type length, const Dist& wanted = Dist())
      : Distributed({detail::element_type<Index>(), 1}, wanted) {
    store().assign_from_host({length, 1});
  }

  size_type size() const { return store().extents().rows; }
  Index operator[](size_type index) const { return index; }
  Index at(size_type index) const {
    detail::check_index("index", index, size());
    return index;
  }
  Index front() const { return 0; }
  Index back() const { return size() - 1; }
};

template <>
class Matrix<IndexPoint> : public detail::Distributed<Matrix, IndexPoint, detail::Store> {
  using Dist = detail::Distribution<Matrix>;

 public:
  using value_type = IndexPoint;
  using size_type = MatrixSize;

  Matrix(MatrixSize extents, const Dist& wanted = Dist())
      : Distributed({detail::element_type<IndexPoint>(), 2}, wanted) {
    // Only to reject a size that overflows.
    extents.elemCount();
    store().assign_from_host({extents.rowCount(), extents.columnCount()});
  }

  MatrixSize size() const { return {store().extents().rows, store().extents().columns}; }
  /// These two take `{row, column}`.
  IndexPoint operator[](MatrixSize place) const { return {place.rowCount(), place.columnCount()}; }
  IndexPoint at(MatrixSize place) const {
    detail::check_index("row", place.rowCount(), size().rowCount());
    detail::check_index("column", place.columnCount(), size().columnCount());
    return (*this)[place];
  }
  IndexPoint front() const { return {}; }
  IndexPoint back() const { return {size().rowCount() - 1, size().columnCount() - 1}; }
};

using IndexVector = const Vector<Index>;
using IndexMatrix = const Matrix<IndexPoint>;

}  // namespace skelcl
