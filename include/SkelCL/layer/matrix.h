#pragma once

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

#include "container.h"

namespace skelcl {

class MatrixSize {
 public:
  using size_type = std::size_t;

  MatrixSize(size_type rows, size_type columns) : rows_(rows), columns_(columns) {}

  size_type rowCount() const { return rows_; }
  size_type columnCount() const { return columns_; }
  /// Throws `std::length_error` if it overflows.
  size_type elemCount() const;

  friend bool operator==(MatrixSize a, MatrixSize b) {
    return a.rows_ == b.rows_ && a.columns_ == b.columns_;
  }
  friend bool operator!=(MatrixSize a, MatrixSize b) { return !(a == b); }
  friend bool operator<=(MatrixSize a, MatrixSize b) {
    return a.rows_ <= b.rows_ && a.columns_ <= b.columns_;
  }
  friend bool operator>=(MatrixSize a, MatrixSize b) { return b <= a; }
  friend bool operator<(MatrixSize a, MatrixSize b) { return a <= b && a != b; }
  friend bool operator>(MatrixSize a, MatrixSize b) { return b < a; }

 private:
  size_type rows_;
  size_type columns_;
};

namespace detail {

/// With enough rows for `count` values. Throws `std::invalid_argument` if there are some, and no column.
MatrixSize size_to_hold(std::size_t count, std::size_t columns);

}  // namespace detail

template <class T>
class Matrix : public detail::Container<Matrix, T> {
  using Base = detail::Container<skelcl::Matrix, T>;
  using Dist = detail::Distribution<Matrix>;

 public:
  using size_type = MatrixSize;
  using typename Base::const_iterator;
  using typename Base::iterator;

  struct coordinate {
    using index_type = std::size_t;

    index_type rowIndex;
    index_type columnIndex;
  };

  Matrix() : Base(2, Dist()) {}
  Matrix(MatrixSize extents, const T& value = T(), const Dist& wanted = Dist()) : Base(2, wanted) {
    assign(extents, value);
  }
  /// A template, so that `({4, 6}, 0)` means the constructor above for any `T`.
  template <class = void>
  Matrix(const std::vector<T>& given, std::size_t columns, const Dist& wanted = Dist())
      : Matrix(given.begin(), given.end(), columns, wanted) {}
  Matrix(const std::vector<T>& given, MatrixSize extents, const Dist& wanted = Dist())
      : Matrix(given.begin(), given.end(), extents, wanted) {}
  template <class Iterator, class = detail::IfIterator<Iterator>>
  Matrix(Iterator from, Iterator to, std::size_t columns, const Dist& wanted = Dist()) : Base(2, wanted) {
    replace(std::vector<T>(from, to), columns);
  }
  template <class Iterator, class = detail::IfIterator<Iterator>>
  Matrix(Iterator from, Iterator to, MatrixSize extents, const Dist& wanted = Dist()) : Base(2, wanted) {
    replace(std::vector<T>(from, to), extents);
  }

  static Matrix from2DVector(const std::vector<std::vector<T>>& rows, const Dist& wanted = Dist()) {
    Matrix result(MatrixSize(rows.size(), rows.empty() ? 0 : rows.front().size()), T(), wanted);
    for (std::size_t row = 0; row < rows.size(); ++row)
      std::copy_n(rows[row].begin(), std::min(rows[row].size(), result.columnCount()), result[row]);
    return result;
  }

  MatrixSize size() const { return {rowCount(), columnCount()}; }
  std::size_t rowCount() const { return this->store().extents().rows; }
  std::size_t columnCount() const { return this->store().extents().columns; }

  /// A row past the last gives `end()`.
  iterator row_begin(std::size_t row) { return this->begin() + start_of(row); }
  const_iterator row_begin(std::size_t row) const { return this->begin() + start_of(row); }
  iterator row_end(std::size_t row) { return row_begin(std::min(row, rowCount()) + 1); }
  const_iterator row_end(std::size_t row) const { return row_begin(std::min(row, rowCount()) + 1); }
  iterator operator[](std::size_t row) { return row_begin(row); }
  const_iterator operator[](std::size_t row) const { return row_begin(row); }
  T& operator()(coordinate place) { return this->values()[index_of(place)]; }
  const T& operator()(coordinate place) const { return this->values()[index_of(place)]; }
  T& at(coordinate place) { return (*this)(checked(place)); }
  const T& at(coordinate place) const { return (*this)(checked(place)); }

  void clear() { replace({}, MatrixSize(0, 0)); }
  /// Keeps the flat sequence, not the coordinates.
  void resize(MatrixSize extents, T value = T()) {
    this->values().resize(extents.elemCount(), value);
    this->store().assign_from_host({extents.rowCount(), extents.columnCount()});
  }
  void assign(MatrixSize extents, const T& value) {
    replace(std::vector<T>(extents.elemCount(), value), extents);
  }
  /// Keeps the width, or with none makes the matrix about square.
  template <class Iterator, class = detail::IfIterator<Iterator>>
  void assign(Iterator from, Iterator to) {
    std::vector<T> given(from, to);
    const auto side = static_cast<std::size_t>(std::sqrt(static_cast<double>(given.size())));
    replace(std::move(given), columnCount() != 0 ? columnCount() : side);
  }

  /// A row is cut or padded to the width.
  template <class Iterator, class = detail::IfIterator<Iterator>>
  iterator insert_row(std::size_t row, Iterator from, Iterator to) {
    detail::check_index("row", row, rowCount() + 1);
    std::vector<T> given(from, to);
    given.resize(columnCount());
    this->values().insert(row_begin(row), given.begin(), given.end());
    this->store().assign_from_host({rowCount() + 1, columnCount()});
    return row_begin(row);
  }
  iterator insert_row(std::size_t row, std::initializer_list<T> given) {
    return insert_row(row, given.begin(), given.end());
  }
  template <class Iterator, class = detail::IfIterator<Iterator>>
  void push_back_row(Iterator from, Iterator to) {
    insert_row(rowCount(), from, to);
  }
  void push_back_row(std::initializer_list<T> given) { insert_row(rowCount(), given); }
  iterator erase_row(std::size_t row) {
    detail::check_index("row", row, rowCount());
    this->values().erase(row_begin(row), row_end(row));
    this->store().assign_from_host({rowCount() - 1, columnCount()});
    return row_begin(row);
  }
  void pop_back_row() { erase_row(std::max<std::size_t>(rowCount(), 1) - 1); }
  void swap(Matrix& other) noexcept { std::swap(*this, other); }

 private:
  std::ptrdiff_t start_of(std::size_t row) const {
    return static_cast<std::ptrdiff_t>(std::min(row, rowCount()) * columnCount());
  }
  std::size_t index_of(coordinate place) const { return place.rowIndex * columnCount() + place.columnIndex; }
  coordinate checked(coordinate place) const {
    detail::check_index("row", place.rowIndex, rowCount());
    detail::check_index("column", place.columnIndex, columnCount());
    return place;
  }

  void replace(std::vector<T> given, MatrixSize extents) {
    given.resize(extents.elemCount());
    this->store().replace(std::move(given), {extents.rowCount(), extents.columnCount()});
  }
  void replace(std::vector<T> given, std::size_t columns) {
    const MatrixSize extents = detail::size_to_hold(given.size(), columns);
    replace(std::move(given), extents);
  }
};

}  // namespace skelcl
