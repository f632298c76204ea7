// Calls what skelc made of kernels.cpp, on the device that SKEL_DEVICE names. It links no compiler.

#include <kernels.h>

#include <iostream>
#include <skel/runtime.hpp>

#include "examples/aot/values.h"

using namespace skel;

namespace {

Buffer<float> values(std::int64_t count) {
  std::vector<float> host(count);
  fill(host.data(), host.size());
  return {current_device(), host};
}

template <class T>
void print(const char* name, const Tensor<T, 2>& result) {
  const std::vector<T> host = result.buffer.read();
  print_digest(name, host.data(), host.size() * sizeof(T));
}

}  // namespace

int main(int argc, char** argv) try {
  std::int64_t sizes[2];
  read_sizes(argc, argv, sizes);
  const auto [height, width] = sizes;
  print("edges", kernels::edges({values(height * width * 3), {height, width, 3}}));
  print("softmax", kernels::softmax({values(height * width), {height, width}}));
  print("mandelbrot", kernels::mandelbrot(values(width), values(height), int{step_limit}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
