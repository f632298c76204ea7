#pragma once

#include <span>
#include <variant>
#include <vector>

#include "SkelCL/layer/store.h"
#include "skel/detail/buffer_part.hpp"
#include "skel/detail/handle.hpp"
#include "skel/detail/scalar_type.hpp"
#include "skel/shape.hpp"

namespace skelcl::detail {

using skel::detail::BufferPart;
using skel::detail::Handle;

/// The type of an array's elements, for a container's: the number itself, a vector's lanes, or for a struct
/// unsigned integers as wide as its alignment, up to 8 bytes.
skel::detail::ScalarType word_type(const ElementType& type);
/// {rows} for rank 1 or {rows, columns}, and then the words of an element unless that is one number.
skel::Shape shape_of(const ElementType& type, int rank, Extents extents);

/// A container's values on its devices, as arrays of `word_type` and `shape_of`. They may be pending, and
/// stay so, unless they must change devices or be cut up among several.
class DeviceData {
 public:
  /// From one array, on any device or group.
  DeviceData(SharedLayout layout, const Handle& whole);
  /// From an array on each of the layout's devices, with the rows that `rows_of_parts` gives.
  DeviceData(SharedLayout layout, std::vector<Handle> parts);
  /// From the host's values.
  DeviceData(SharedLayout layout, skel::detail::ScalarType type, const skel::Shape& shape,
             std::span<const std::byte> values);
  /// Later writes to either's `buffers` leave the other as it is.
  DeviceData(const DeviceData& other);
  DeviceData(DeviceData&&) = default;
  DeviceData& operator=(DeviceData&&) = default;
  ~DeviceData() = default;

  const SharedLayout& layout() const { return layout_; }
  const skel::Shape& shape() const { return shape_; }
  /// Moves what must move. Leaving Copy takes the first device's values.
  void set_layout(SharedLayout layout);

  /// On `device_of(layout()->devices)`. For Copy it is the first device's copy, on that device.
  Handle whole() const;
  Handle whole_on(const Device& device) const;
  /// One for each device, with no halo.
  std::vector<Handle> parts() const;
  /// The same with the layout's halos, if it has any. They are made afresh.
  std::vector<Handle> parts_with_halos() const;
  /// The parts with their halos as memory, which kernels may write. Arrays that were given out keep their
  /// values.
  std::span<const BufferPart> buffers();
  /// The next `buffers` have fresh ones.
  void drop_halos();

  /// Waits. Copies are combined, if the layout says how.
  void read(std::span<std::byte> values, std::size_t count) const;

 private:
  /// Whether the rows are shared out among several devices.
  bool is_split() const;
  /// The rows on each side of a part.
  std::size_t halo() const;
  /// Keeps their values, as arrays.
  void forget_buffers();
  std::vector<Handle> cut(const Handle& x) const;
  skel::Shape shape_with(std::size_t rows) const;
  std::vector<std::size_t> rows_of_parts() const;

  SharedLayout layout_;
  skel::detail::ScalarType type_;
  skel::Shape shape_;
  /// The first only if `is_split`, and until the parts are wanted.
  mutable std::variant<Handle, std::vector<Handle>, std::vector<BufferPart>> values_;
};

}  // namespace skelcl::detail
