#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "compiler/graph/node.hpp"

namespace skel::reference {

/// The bytes of an element of any type, extended with zeros.
__extension__ using Word [[gnu::aligned(8)]] = unsigned __int128;

/// One number an axis: an index, extents or strides.
using Coordinates = std::array<std::int64_t, max_rank>;

/// Which position in storage each index of an array stands for.
struct Layout {
  /// Row-major, with no gaps.
  static Layout dense(const Shape& shape);

  std::int64_t size() const;
  bool is_dense() const;
  std::int64_t position_of(const Coordinates& index) const;
  /// The same elements, with those that differ only along `axes` coming one after another.
  Layout with_axes_last(graph::AxisSet axes) const;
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
  /// Dense and uninitialised, with the node's shape and device.
  static Values allocate(const graph::Node& node, ScalarType type);
  /// The same `bool` at every index of the node's shape.
  static Values everywhere(const graph::Node& node, bool value);

  Word load(std::int64_t position) const {
    if (!is_built_in(type)) {
      Word word = 0;
      std::memcpy(&word, &buffer.host_bytes()[position * size_of(type)], size_of(type));
      return word;
    }
    return with_type(type, [&]<class T>(T value) {
      if (buffer.size() == 0) return to_bits(static_cast<T>(position));
      std::memcpy(&value, &buffer.host_bytes()[position * sizeof value], sizeof value);
      return to_bits(value);
    });
  }
  void store(std::int64_t position, Word bits) const {
    if (!is_built_in(type)) {
      std::memcpy(&buffer.host_bytes()[position * size_of(type)], &bits, size_of(type));
      return;
    }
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

/// A node's values, and which of them a bad index has spoiled.
struct Contents {
  /// Uninitialised. Unless the node is fallible nothing is spoiled, and `spoiled` takes no memory.
  static Contents allocate(const graph::Node& node);

  Values values;
  Values spoiled;
};

struct Element {
  Word bits = 0;
  bool is_spoiled = false;
};

using Column = std::vector<Element>;

/// Fills newly allocated contents in row-major order, but with some axes moved to the end.
class Writer {
 public:
  explicit Writer(const Contents& contents, graph::AxisSet last = 0)
      : contents_(&contents), layout_(contents.values.layout.with_axes_last(last)) {}

  void put(Element element) {
    contents_->values.store(position_, element.bits);
    if (contents_->spoiled.buffer.size() != 0) contents_->spoiled.store(position_, element.is_spoiled);
    position_ += layout_.advance(index_);
  }

 private:
  const Contents* contents_;
  Layout layout_;
  Coordinates index_{};
  std::int64_t position_ = 0;
};

/// Gives elements in row-major order.
class Reader {
 public:
  explicit Reader(const Values& values) : values_(&values), position_(values.layout.origin) {}

  Word next() {
    const Word bits = values_->load(position_);
    position_ += values_->layout.advance(index_);
    return bits;
  }

 private:
  const Values* values_;
  Coordinates index_{};
  std::int64_t position_;
};

/// The elements of `source` in fresh, dense memory of the shape of `node`, which has as many.
Values copy_as(const graph::Node& node, const Values& source);

}  // namespace skel::reference
