#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "compiler/graph/node.hpp"

namespace skel::reference {

/// One number an axis: an index, extents or strides.
using Coordinates = std::array<std::int64_t, max_rank>;

/// Which position in storage each index of an array stands for.
struct Layout {
  /// Row-major, with no gaps.
  static Layout dense(const Shape& shape);

  std::int64_t size() const;
  bool is_dense() const;
  std::int64_t position_of(const Coordinates& index) const;
  /// Steps `index` on in row-major order, from the last back to the first, and gives the change in position.
  std::int64_t advance(Coordinates& index) const {
    std::int64_t moved = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      if (++index[axis] < extents[axis]) return moved + strides[axis];
      moved -= strides[axis] * (extents[axis] - 1);
      index[axis] = 0;
    }
    return moved;
  }

  int rank = 0;
  Coordinates extents{};
  Coordinates strides{};
  std::int64_t origin = 0;
};

/// The elements of a node. Constants, iotas and plain views are only layouts, and take no memory.
struct Values {
  /// Dense and uninitialised, with the node's type, shape and device.
  static Values allocate(const graph::Node& node);

  Bits load(std::int64_t position) const {
    return with_type(type, [&]<class T>(T value) {
      if (buffer.size() == 0) return to_bits(static_cast<T>(position));
      std::memcpy(&value, &buffer.host_bytes()[position * sizeof value], sizeof value);
      return to_bits(value);
    });
  }
  void store(std::int64_t position, Bits bits) const {
    with_type(type, [&]<class T>(T) {
      const T value = from_bits<T>(bits);
      std::memcpy(&buffer.host_bytes()[position * sizeof value], &value, sizeof value);
    });
  }

  ScalarType type = ScalarType::Bool;
  Layout layout;
  /// With none, each position holds its own number.
  runtime::Buffer buffer;
};

/// Gives elements in row-major order.
class Reader {
 public:
  /// `layout` is another way to index the storage of `values`.
  Reader(const Values& values, const Layout& layout)
      : values_(&values), layout_(layout), position_(layout.origin) {}

  Bits next() {
    const Bits bits = values_->load(position_);
    position_ += layout_.advance(index_);
    return bits;
  }

 private:
  const Values* values_;
  Layout layout_;
  Coordinates index_{};
  std::int64_t position_;
};

/// The elements of `source` in fresh, dense memory of the shape of `node`, which has as many.
Values copy_as(const graph::Node& node, const Values& source);

}  // namespace skel::reference
