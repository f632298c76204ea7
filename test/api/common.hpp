#pragma once

#include <cstddef>
#include <vector>

#include "test/support/checks.hpp"

// Inputs, programs and comparisons that several files of the suite use.
namespace skel::test {

/// Whole numbers below 13, whose sums are exact in any order.
template <Element T>
Array<T> small_numbers(const Shape& shape, std::size_t seed = 0) {
  std::vector<T> values(static_cast<std::size_t>(shape.size()));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<T>((i + seed) * (i + 7919) % 1021 % 13);
  return array(values, shape);
}

template <class Result, class Function>
std::vector<Result> table_of(int count, const Function& function) {
  std::vector<Result> values(count);
  for (int k = 0; k < count; ++k) values[k] = static_cast<Result>(function(k));
  return values;
}

inline Array<float> softmax(const Array<float>& x, int axis) {
  const Array e = exp(x - max(x, axis, keepdims));
  return e / sum(e, axis, keepdims);
}

template <Element T>
Array<T> on_reference(const Array<T>& x) {
  return to(x, device("reference"));
}

/// Whether the current device and the whole CPU give the same bits.
template <class Program>
testing::AssertionResult agrees_with_cpu(const Program& program) {
  const auto result = program();
  eval(result);
  const DeviceScope whole("cpu");
  const auto expected = program();
  return holds(result, expected.shape(), to_vector(expected));
}

}  // namespace skel::test
