/* Calls what skelc made of kernels.cpp from plain C, on the CPU. It prints what main.cpp does there. */

#include <kernels.h>

#include "values.h"

static void print(const char* name, skel_status status, DLManagedTensor** result) {
  if (status.code != SKEL_OK) {
    fprintf(stderr, "%s\n", status.message);
    exit(1);
  }
  const DLTensor* tensor = &(*result)->dl_tensor;
  print_digest(name, tensor->data, (size_t)(tensor->shape[0] * tensor->shape[1]) * tensor->dtype.bits / 8);
  (*result)->deleter(*result);
}

static DLTensor on_host(void* data, DLDataTypeCode code, int rank, int64_t* shape) {
  return (DLTensor){
      .data = data, .device = {kDLCPU, 0}, .ndim = rank, .dtype = {code, 32, 1}, .shape = shape};
}

int main(int argc, char** argv) {
  int64_t shape[3] = {0, 0, 3};
  read_sizes(argc, argv, shape);
  const size_t count = (size_t)(shape[0] * shape[1] * shape[2]);
  float* values = calloc(count, sizeof(float));
  if (!values) return 1;
  fill(values, count);
  int steps = step_limit;

  const DLTensor rgb = on_host(values, kDLFloat, 3, shape);
  const DLTensor rows = on_host(values, kDLFloat, 2, shape);
  const DLTensor real = on_host(values, kDLFloat, 1, &shape[1]);
  const DLTensor imaginary = on_host(values, kDLFloat, 1, &shape[0]);
  const DLTensor limit = on_host(&steps, kDLInt, 0, NULL);
  DLManagedTensor* result;
  print("edges", kernels_edges(&rgb, &result), &result);
  print("softmax", kernels_softmax(&rows, &result), &result);
  print("mandelbrot", kernels_mandelbrot(&real, &imaginary, &limit, &result), &result);
  free(values);
}
