#pragma once

#include <numeric>
#include <skel/runtime.hpp>
#include <skel/strided.hpp>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {

/// 0, 1, 2, ... in memory on the current device, which arrays know only by its handle.
template <Element T>
struct Foreign {
  explicit Foreign(std::size_t count) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), T{});
    buffer = Buffer<T>(current_device(), values);
    current_device().synchronize();
  }

  Strided<T> at(std::size_t first, const Shape& shape, std::vector<Extent> strides = {}) const {
    return {buffer.native(), shape, std::move(strides), first * sizeof(T), current_device()};
  }

  Buffer<T> buffer;
};

/// Those of its elements in its memory, in row-major order.
template <class T>
std::vector<std::size_t> positions_of(const Strided<T>& memory) {
  std::vector<std::size_t> positions;
  for (std::int64_t k = 0; k < memory.shape.size(); ++k) {
    std::int64_t position = memory.byte_offset / sizeof(T);
    for (std::int64_t axis = memory.shape.rank(), rest = k; axis-- > 0; rest /= memory.shape[axis].hint())
      position += rest % memory.shape[axis] * memory.strides[axis];
    positions.push_back(position);
  }
  return positions;
}

/// Where its first element is, however it divides that between the handle and the offset.
template <class T>
std::uintptr_t place_of(const Strided<T>& memory) {
  return memory.data.template as<std::uintptr_t>() + memory.byte_offset;
}

inline std::vector<std::int64_t> integers(const std::vector<Extent>& extents) {
  return {extents.begin(), extents.end()};
}

}  // namespace skel::test

#define SKEL_SKIP_WITHOUT_ONE_MEMORY() \
  if (::skel::test::on_group()) GTEST_SKIP() << "a group has no memory of its own"
