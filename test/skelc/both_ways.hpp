#pragma once

#include <skel/runtime.hpp>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {

template <std::size_t Rank, Element T>
Tensor<T, Rank> tensor(const Array<T>& x) {
  std::array<std::int64_t, Rank> shape{};
  for (int axis = 0; std::int64_t& extent : shape) extent = x.shape()[axis++];
  return {to_buffer(x), shape};
}

/// Whether they have the same shape and the same bits.
template <Element T, std::size_t Rank>
testing::AssertionResult match(const Tensor<T, Rank>& ahead_of_time, const Array<T>& by_jit) {
  Shape shape;
  for (const std::int64_t extent : ahead_of_time.shape) shape.push_back(extent);
  return holds(by_jit, shape, ahead_of_time.buffer.read());
}

/// Stored, and of both signs.
template <Element T>
Array<T> scattered(const Shape& shape, int seed = 0) {
  std::vector<T> values(shape.size());
  for (std::uint32_t state = seed; T & value : values)
    value = static_cast<T>(static_cast<std::int32_t>(state = state * 1664525 + 1013904223) / 1e9 *
                               (std::integral<T> ? 50 : 1) +
                           (std::is_unsigned_v<T> ? 128 : 0));
  return array(values, shape);
}

}  // namespace skel::test

#define SKEL_SKIP_WITHOUT_EDITION() \
  if (::skel::test::on("reference") || ::skel::test::on_group()) GTEST_SKIP() << "skelc has no such target"
