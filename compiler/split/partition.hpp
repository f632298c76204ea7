#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compiler/graph/node.hpp"
#include "compiler/split/box.hpp"
#include "compiler/split/survey.hpp"

namespace skel {
struct Distribution;
}

namespace skel::split {

/// Every member can afford all of an array of this many elements.
inline constexpr double small_array = 1 << 16;

/// As `Group::strengths`.
using Strengths = std::span<const int>;

/// Which member of a group has which elements of an array.
struct Partition {
  enum class Kind : std::uint8_t {
    Open,  ///< Not chosen: a pending array that would be as cheap to compute in one as in another.
    Single,
    Block,
    Copy,
  };

  static Partition single(std::size_t member) { return {.kind = Kind::Single, .member = member}; }
  static Partition copy() { return {.kind = Kind::Copy}; }
  static Partition block(int axis, std::vector<std::int64_t> bounds);
  /// Blocks in proportion to the strengths, or equal ones if the axis is too short for that to matter.
  static Partition fair(int axis, std::int64_t extent, Strengths strengths);
  /// Blocks in proportion to `shares`, which are not negative, and not all 0.
  static Partition shared_out(int axis, std::int64_t extent, std::span<const double> shares);
  /// For an array that nothing else places: fair blocks on its first long axis.
  static Partition usual(const Shape& shape, Strengths strengths);

  bool splits(int some_axis) const { return kind == Kind::Block && axis == some_axis; }
  /// These are for blocks.
  Range range_of(std::size_t some_member) const { return {bounds[some_member], bounds[some_member + 1]}; }
  std::size_t owner_of(std::int64_t position) const;
  /// The same shares of another axis.
  Partition rescaled(int new_axis, std::int64_t extent, Strengths strengths) const;
  /// Whether each member has about its fair share, which is not nothing.
  bool is_balanced(Strengths strengths) const;

  /// The elements that the member answers for, and those with its halo. Nothing if there are none.
  std::optional<Box> owned(const Shape& shape, std::size_t some_member) const;
  std::optional<Box> held(const Shape& shape, std::size_t some_member) const;

  /// As the user sees it.
  Distribution described() const;

  bool operator==(const Partition&) const = default;

  Kind kind = Kind::Open;
  std::size_t member = 0;
  int axis = 0;
  /// Member k has the positions from `bounds[k]` to `bounds[k + 1]` on `axis`.
  std::vector<std::int64_t> bounds;
  /// How many positions of its neighbours' a block also holds, on each side.
  std::int64_t halo = 0;
};

/// The memory of an array that is stored on a group. Its values never change.
struct Parts {
  Partition partition;
  /// For each member, a stored node with what it holds. Null if that is nothing, or is on another rank.
  std::vector<Handle> nodes;
  /// Whether some part may have a status. All ranks agree on it.
  bool is_fallible = false;
  /// Tells it from the group's other arrays, alike on all ranks.
  std::uint64_t serial = 0;
  /// Made when a gather first takes the values as indices. The graph's lock guards it.
  mutable SharedSurvey survey;
};

using SharedParts = std::shared_ptr<const Parts>;

}  // namespace skel::split
