#pragma once

#include <cstddef>
#include <skel/runtime.hpp>
#include <string_view>
#include <vector>

#include "test/support/device_test.hpp"

namespace skel::test {

/// `function(0)`, `function(1)` and so on.
template <class Function>
auto tabulate(std::size_t count, Function function) {
  std::vector<decltype(function(0))> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) values.push_back(function(static_cast<int>(i)));
  return values;
}

/// A number from 0 to 999 that follows no pattern a kernel could get right by chance.
inline int scrambled(int i) {
  return static_cast<int>((static_cast<unsigned>(i + 1) * 2654435761U >> 9) % 1000);
}

template <class T>
Buffer<T> buffer_of(const std::vector<T>& values) {
  return Buffer<T>(current_device(), values);
}

/// Launches a kernel whose first parameter points at `count` zeros, and gives what it made of them.
template <class T, class... Arguments>
std::vector<T> results_of(const Program& program, std::string_view kernel, const Launch& shape,
                          std::size_t count, const Arguments&... arguments) {
  const Buffer<T> results(program.device(), count);
  program.kernel(kernel, results, arguments...).launch(shape);
  return results.read();
}

}  // namespace skel::test
