#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "runtime/vocabulary.hpp"

namespace skel::test {

/// SplitMix64. Unlike the standard distributions, it makes the same draws with every library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next();
  /// From 0 to `count` - 1.
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(next() % count); }
  /// Includes both ends.
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool one_in(int count) { return below(count) == 0; }

  template <class Range>
  auto pick(const Range& items) {
    return std::data(items)[below(std::ssize(items))];
  }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(std::ssize(items))];
  }
  std::vector<int> permutation(int count);

  /// A built-in one.
  ScalarType type();
  /// Now and then a 16-bit float or a complex type.
  ScalarType any_type();
  /// Mostly small, sometimes at an edge of the type.
  Bits scalar(ScalarType type);
  /// With many ties or with few, and in some arrays a sprinkling of NaNs, infinities and other extremes.
  void fill(ScalarType type, std::span<std::byte> elements);

 private:
  std::uint64_t state_;
};

/// `value`, converted to `type`. Of a complex number it is the real part.
Bits bits_of(ScalarType type, std::int64_t value);

}  // namespace skel::test
