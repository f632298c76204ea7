// Times CUB. Use: cub_peers [row...]
// Build: nvcc -O3 -arch=sm_90 --extended-lambda
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/cub.cuh>

#include <algorithm>
#include <cstdio>

#include "rows.hpp"

constexpr int N = 1 << 28;
__global__ void fill(float* p, unsigned seed) {
  unsigned h = (blockIdx.x * 256 + threadIdx.x + seed) * 2654435761u;
  h = (h ^ h >> 15) * 2246822519u;
  p[blockIdx.x * 256 + threadIdx.x] = (h ^ h >> 13) * 0x1p-32f;
}
struct Product {
  const float *a, *b;
  __device__ float operator()(int i) const { return a[i] * b[i]; }
};
struct Low {
  __device__ bool operator()(float x) const { return x < 0.5f; }
};

template <class Call>
void report(const char* name, Call call) {
  if (!is_chosen(name)) return;
  size_t bytes = 0;
  void* scratch = nullptr;
  call(scratch, bytes);
  cudaMalloc(&scratch, bytes + 1);
  call(scratch, bytes);
  cudaEvent_t from, to;
  cudaEventCreate(&from);
  cudaEventCreate(&to);
  float ms[9];
  for (float& m : ms) {
    cudaEventRecord(from);
    call(scratch, bytes);
    cudaEventRecord(to);
    cudaEventSynchronize(to);
    cudaEventElapsedTime(&m, from, to);
  }
  std::sort(ms, ms + 9);
  if (const cudaError_t error = cudaGetLastError())
    fprintf(stderr, "cub_peers: %s: %s\n", name, cudaGetErrorString(error));
  else
    printf("%s cub %g\n", name, ms[4]);
  cudaFree(scratch);
}

int main(int argc, char** argv) {
  chosen_rows.assign(argv + 1, argv + argc);
  float *a, *b, *o;
  int* count;
  for (float** p : {&a, &b, &o}) cudaMalloc(p, 4ul * N);
  cudaMalloc(&count, 4096);
  fill<<<N / 256, 256>>>(a, 1);
  fill<<<N / 256, 256>>>(b, 0x9e3779b9);
  auto product = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Product{a, b});
  report("memcpy", [&](void*, size_t&) { cudaMemcpyAsync(o, a, 4ul * N, cudaMemcpyDeviceToDevice); });
  report("sum", [&](void* s, size_t& n) { cub::DeviceReduce::Sum(s, n, a, o, N); });
  report("dot", [&](void* s, size_t& n) { cub::DeviceReduce::Sum(s, n, product, o, N); });
  report("plain-scan", [&](void* s, size_t& n) { cub::DeviceScan::InclusiveSum(s, n, a, o, N); });
  report("scan", [&](void* s, size_t& n) { cub::DeviceScan::InclusiveSum(s, n, product, o, N); });
  report("compact", [&](void* s, size_t& n) { cub::DeviceSelect::If(s, n, a, o, count, N, Low{}); });
  report("histogram",
         [&](void* s, size_t& n) { cub::DeviceHistogram::HistogramEven(s, n, a, count, 257, 0.f, 1.f, N); });
  report("sort", [&](void* s, size_t& n) { cub::DeviceRadixSort::SortKeys(s, n, a, o, N); });
}
