#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "skel/array.hpp"
#include "skel/skeletons.hpp"
#include "skel/views.hpp"

// How arrays lie on a group of devices. No program needs these: skel chooses, and moves what an operation
// lacks. Members are numbered from 0, over all ranks. Any other device is a group of one.
namespace skel {

struct Distribution {
  enum class Kind : std::uint8_t { single, block, copy };

  /// All of the array on one member.
  static Distribution single(std::size_t member = 0) { return {Kind::single, member, 0, {}, 0}; }
  /// Consecutive parts of `axis`, in proportion to `shares`, one for each member. With none, skel chooses.
  static Distribution block(std::vector<double> shares = {}, int axis = 0) {
    return {Kind::block, 0, axis, std::move(shares), 0};
  }
  /// All of the array on every member.
  static Distribution copy() { return {Kind::copy, 0, 0, {}, 0}; }
  /// Each block also holds `radius` positions of its neighbours on both sides, so a stencil moves nothing.
  Distribution with_halo(std::int64_t radius) const { return {kind, member, axis, shares, radius}; }

  bool operator==(const Distribution&) const = default;

  Kind kind = Kind::block;
  std::size_t member = 0;
  int axis = 0;
  std::vector<double> shares;
  std::int64_t halo = 0;
};

/// As in "block on axis 0 (3, 3, 2)".
std::string to_string(const Distribution& distribution);
std::ostream& operator<<(std::ostream& out, const Distribution& distribution);

namespace detail::untyped {

Handle distribute(const Argument& x, const Distribution& distribution);
Distribution distribution_of(const Argument& x);
std::vector<Handle> local_parts(const Argument& x);
std::vector<std::int64_t> local_offsets(const Argument& x);
Handle from_parts(const char* operation, Device group, ScalarType type, const std::vector<Handle>& parts,
                  Extent axis);

}  // namespace detail::untyped

/// The same values, stored in that way. On a device that is no group it changes nothing.
template <ArrayLike X>
auto distribute(const X& x, const Distribution& distribution) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::distribute(x, distribution));
}

/// Evaluates `x`. The shares of a block distribution are the lengths of its blocks.
template <ArrayLike X>
Distribution distribution_of(const X& x) {
  return detail::untyped::distribution_of(x);
}

/// Evaluates `x`, and gives what each of `x.device().members()` has of it, on that member, with no copy and
/// no halo. Under MPI those are this rank's. A member that has nothing gives an empty array.
template <ArrayLike X>
auto local_parts(const X& x) {
  std::vector<Array<detail::ElementOf<X>>> parts;
  for (detail::Handle& part : detail::untyped::local_parts(x))
    parts.push_back(detail::wrap<detail::ElementOf<X>>(std::move(part)));
  return parts;
}

/// Where each of `local_parts(x)` starts on the axis of its blocks, or 0 if it is no block.
template <ArrayLike X>
std::vector<std::int64_t> local_offsets(const X& x) {
  return detail::untyped::local_offsets(x);
}

/// Joins a block for each of `group.members()`, and under MPI the other ranks' too. The blocks may have any
/// lengths on `axis`. One that is already on its member is not copied.
template <Element T>
Array<T> from_parts(Device group, const std::vector<Array<T>>& parts, Extent axis = 0) {
  return detail::wrap<T>(detail::untyped::from_parts("from_parts", group, detail::scalar_type_of<T>,
                                                     detail::handles_of(parts), axis));
}

/// Merges a version of one array for each of `group.members()`, element by element and in the members' order,
/// with `combine(so_far, next)`. Every member gets a copy of the result.
template <Element T, class Combine>
Array<T> from_copies(Device group, std::vector<Array<T>> copies, Combine combine) {
  for (Array<T>& copy : copies) copy = expand_dims(copy, 0);
  const Array<T> layers = detail::wrap<T>(detail::untyped::from_parts(
      "from_copies", group, detail::scalar_type_of<T>, detail::handles_of(copies), 0));
  Array<T> merged = layers(0);
  for (Extent next = 1; next < layers.shape()[0]; ++next) merged = zip(combine, merged, layers(next));
  // By way of blocks, no member needs all of the versions.
  if (merged.rank() > 0) merged = distribute(merged, Distribution::block());
  return distribute(merged, Distribution::copy());
}

}  // namespace skel
