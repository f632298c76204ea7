#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "container.h"

namespace skelcl {

template <class T>
class Vector : public detail::Container<Vector, T> {
  using Base = detail::Container<skelcl::Vector, T>;
  using Dist = detail::Distribution<Vector>;

 public:
  using size_type = std::size_t;
  using typename Base::const_iterator;
  using typename Base::iterator;

  Vector() : Base(1, Dist()) {}
  Vector(size_type length, const T& value = T(), const Dist& wanted = Dist()) : Base(1, wanted) {
    assign(length, value);
  }
  template <class Iterator, class = detail::IfIterator<Iterator>>
  Vector(Iterator from, Iterator to, const Dist& wanted = Dist()) : Base(1, wanted) {
    assign(from, to);
  }

  size_type size() const { return this->store().extents().rows; }
  T& operator[](size_type index) { return this->values()[index]; }
  const T& operator[](size_type index) const { return this->values()[index]; }
  T& at(size_type index) { return this->values().at(index); }
  const T& at(size_type index) const { return this->values().at(index); }

  void assign(size_type length, const T& value) { replace(std::vector<T>(length, value)); }
  template <class Iterator, class = detail::IfIterator<Iterator>>
  void assign(Iterator from, Iterator to) {
    replace(std::vector<T>(from, to));
  }
  void clear() {
    if (this->hostIsUpToDate()) return edit()->clear();
    replace({});
  }
  void resize(size_type length, T value = T()) { edit()->resize(length, value); }
  void push_back(const T& value) { edit()->push_back(value); }
  void pop_back() { edit()->pop_back(); }
  iterator insert(const_iterator place, const T& value) { return edit()->insert(place, value); }
  iterator insert(const_iterator place, size_type repeats, const T& value) {
    return edit()->insert(place, repeats, value);
  }
  template <class Iterator, class = detail::IfIterator<Iterator>>
  iterator insert(const_iterator place, Iterator from, Iterator to) {
    return edit()->insert(place, from, to);
  }
  iterator erase(const_iterator place) { return edit()->erase(place); }
  iterator erase(const_iterator from, const_iterator to) { return edit()->erase(from, to); }
  void swap(Vector& other) noexcept { std::swap(*this, other); }

 private:
  /// The host's values, for one call that may change their number.
  struct Edit {
    ~Edit() { store.assign_from_host({values.size(), 1}); }
    std::vector<T>* operator->() const { return &values; }

    detail::Store& store;
    std::vector<T>& values;
  };

  Edit edit() { return {this->store(), this->values()}; }
  void replace(std::vector<T> fresh) {
    const detail::Extents extents{fresh.size(), 1};
    this->store().replace(std::move(fresh), extents);
  }
};

}  // namespace skelcl
