// Calls kernels.cpp itself, which compiles as it runs. It prints what main.cpp does.

#include <iostream>

#include "examples/aot/kernels.hpp"
#include "examples/aot/values.h"

using namespace skel;

namespace {

Array<float> values(const Shape& shape) {
  std::vector<float> host(shape.size());
  fill(host.data(), host.size());
  return array(host, shape);
}

template <class T>
void print(const char* name, const Array<T>& result) {
  const std::vector<T> host = to_vector(result);
  print_digest(name, host.data(), host.size() * sizeof(T));
}

}  // namespace

int main(int argc, char** argv) try {
  std::int64_t sizes[2];
  read_sizes(argc, argv, sizes);
  const auto [height, width] = sizes;
  print("edges", edges(values({height, width, 3})));
  print("softmax", softmax(values({height, width})));
  print("mandelbrot", mandelbrot(values({width}), values({height}), int{step_limit}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
