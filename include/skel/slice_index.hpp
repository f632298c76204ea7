#pragma once

#include <cstdint>

#include "skel/extent.hpp"

namespace skel {

namespace detail {

struct Last {};

struct RangeBound {
  template <ExtentLike Integer>
  constexpr RangeBound(Integer value) : position(value) {}
  constexpr RangeBound(Last /*tag*/) : position(-1), is_last(true) {}

  Extent position;
  bool is_last = false;
};

struct Selector {
  enum class Kind : std::uint8_t { All, NewAxis, Position, Range, OpenRange };

  Kind kind = Kind::All;
  Extent begin;
  Extent end;
  Extent step = 1;
};

struct SelectorAccess;

}  // namespace detail

/// What a slice takes of one axis: an integer, `all`, `newaxis` or a `range`.
class SliceIndex {
 public:
  constexpr SliceIndex() = default;
  template <detail::ExtentLike Integer>
  constexpr SliceIndex(Integer position) : selector_{detail::Selector::Kind::Position, position, 0, 1} {}
  constexpr SliceIndex(detail::Last /*tag*/) : SliceIndex(-1) {}
  constexpr explicit SliceIndex(detail::Selector selector) : selector_(selector) {}

 private:
  friend detail::SelectorAccess;

  detail::Selector selector_;
};

/// Keeps a whole axis.
inline constexpr SliceIndex all;

/// Inserts an axis of extent 1.
inline constexpr SliceIndex newaxis{detail::Selector{detail::Selector::Kind::NewAxis, 0, 0, 1}};

/// As the end of a `range`, runs through the final element in the step's direction. Elsewhere it is -1.
inline constexpr detail::Last last;

/// Python's `begin:end:step`: negative bounds count from the end, and bounds beyond the axis are clamped.
constexpr SliceIndex range(detail::RangeBound begin, detail::RangeBound end, Extent step = 1) {
  using Kind = detail::Selector::Kind;
  return SliceIndex({end.is_last ? Kind::OpenRange : Kind::Range, begin.position, end.position, step});
}

}  // namespace skel
