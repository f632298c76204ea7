// A CUDA source can use skel beside its own kernels. nvcc rewrites templates for the host's compiler, so this
// instantiates each family of them.
//
// REQUIRES: nvcc
// RUN: %nvcc -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror -c %s -o %t.o

#include <SkelCL/SkelCL.h>
#include <cuda_fp16.h>

#include <iostream>
#include <skel/dlpack.hpp>
#include <skel/mdspan.hpp>
#include <skel/runtime.hpp>
#include <skel/skel.hpp>
#include <skel/skelcl.hpp>

using namespace skel;

__global__ void own_kernel(float* values) { values[threadIdx.x] = sqrt(abs(values[threadIdx.x])); }

DLManagedTensor* on_stream(float* values, cudaStream_t stream) {
  const Strided<float> memory{.data = values, .shape = {8}, .device = "cuda", .stream = stream};
  copy_to(borrow(memory) + 1.0f, memory);
  return to_dlpack(from_dlpack<float>(to_dlpack(borrow(memory), stream), stream));
}

SKEL_FUNCTION float knee(float v) { return v < 0.5f ? v : 0.5f; }
SKEL_EXPORT Array<float> tone(Input<float, 2> image, Input<float, 0> gain) { return map(knee, image * gain); }

void arrays(std::vector<float>& host) {
  Array x = reshape(borrow(host), {-1, 4}) + linspace(0.0f, 1.0f, 4) * random::normal<float>({4}, 1);
  x.set({range(1, last), 0}, 2);
  x += select(x > 0 && x.size() > 1, sqrt(x), clamp(x, -1, 1)) - max(x, {0, 1}, keepdims);
  const Array rows = argsort(cumsum(x(skel::all, 0)));  // CUDA has a global `all` too.
  x = concat({take(x, rows), shift(transpose(x), {1, 0}, border::constant(0)) + 1});
  eval(x, scatter_add(zeros<int>({9}), rows, 1), filter(x, cast<int>(x) == 300));
  copy_to(x, host);
  std::cout << x << item(mean(x)) << explain(x);
}

void skeletons(const Array<float>& x) {
  const auto add = [](auto a, auto b) { return a + b; };
  const Array walk = generate({3, 4}, [&](auto i, auto j) {
    const auto [total] = for_loop(0, j, [&](auto k, auto so_far) { return so_far + at(x, i, k); }, 0.0f);
    const auto [halved] = while_loop([](auto v) { return v > 1; }, [](auto v) { return v / 2; }, total);
    return halved;
  });
  const Array blurred = stencil([](auto w) { return w(0, -1) + w(0, 1); }, walk, 1, border::clamp);
  const auto both = [](auto a, auto b) {
    return std::tuple{std::get<0>(a) + std::get<0>(b), std::get<1>(a) * std::get<1>(b)};
  };
  const auto [sums, products] = scan(both, std::tuple{0, 1}, std::tuple{x, blurred});
  const auto twice = opencl_function<float(float)>("float func(float v) { return 2 * v; }");
  eval(reduce(add, 0, map(twice, sums), 1), all_pairs(add, 0, add, x, products));
}

void kernels(const Array<float>& x, std::vector<float>& host) {
  const Buffer<float> buffer = to_buffer(x * 2);
  Program("").kernel("scale", 2.5f, buffer, local<float>(4)).launch({.global = buffer.size()});
  Environment().submit("scale", {.global = host.size()}, 3, input(host), output(host)).wait();
}

void further_types(const Array<float>& x) {
  const Array narrow = cast<skel::half>(x) * 2 + cast<skel::half>(cast<bfloat16>(x) / bfloat16(3));
  const Array z = exp(make_complex(x, 1)) * std::complex(0.0f, 2.0f);
  std::cout << item(sum(matmul(narrow, narrow))) << item(sum(conj(z))) << abs(z);
}

void shared_memory(float* on_device, cudaStream_t stream) {
  const Strided<float> memory{.data = on_device, .shape = {32}, .device = "cuda", .stream = stream};
  own_kernel<<<1, 32, 0, stream>>>(on_device);
  copy_to(from_dlpack<float>(to_dlpack(borrow(memory) + 1)), memory);
}

void skelcl_skeletons(const Array<float>& x, const char* text) {
  const skelcl::Map<float(float)> each(text);
  const skelcl::Zip<float(float, float)> pairs(text);
  const skelcl::Reduce<float(float)> total(text);
  const skelcl::Matrix<float> matrix({2, 2});
  skelcl::AllPairs<float(float, float)>(total, pairs)(matrix, skelcl::MapOverlap<float(float)>(text)(matrix));
  const skelcl::Vector<float> values = skelcl::Scan<float(float)>(text)(to_skelcl_vector(x));
  eval(to_array(total(pairs(each(values, 2), values))));
}
