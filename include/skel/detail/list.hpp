#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>

#include "skel/shape.hpp"

namespace skel::detail {

template <class R>
using RangeValue = std::remove_cvref_t<decltype(*std::begin(std::declval<R&>()))>;

[[noreturn]] void throw_list_too_long();

/// A parameter with about one `T` an axis, given in braces, as a range, or as a single value.
template <class T>
class List {
 public:
  List(std::initializer_list<T> items) {
    for (const T& item : items) add(item);
  }
  template <class R>
    requires std::convertible_to<RangeValue<const R>, T>
  List(const R& items) {
    for (const auto& item : items) add(item);
  }
  // A lone `bool` is never an axis: it is `keepdims`.
  template <std::convertible_to<T> Item>
    requires(!std::same_as<Item, bool>)
  List(const Item& item) {
    add(item);
  }

  operator std::span<const T>() const { return {items_, size_}; }

 private:
  // A slice may drop every axis and add as many.
  static constexpr std::size_t capacity = 2 * max_rank;

  void add(const T& item) {
    if (size_ == capacity) throw_list_too_long();
    items_[size_++] = item;
  }

  T items_[capacity];
  std::size_t size_ = 0;
};

using Integers = List<Extent>;

}  // namespace skel::detail
