// Times matmul beside direct calls of OpenBLAS and cuBLAS, and checks that their values agree.

#include <dlfcn.h>
#include <fmt/core.h>

#include <skel/runtime.hpp>
#include <skel/skel.hpp>

#include "bench/command.hpp"
#include "bench/timing.hpp"

using namespace skel;

namespace {

/// `count` products of square matrices with `columns` columns of another.
struct Problem {
  const char* name;
  int count;
  int side;
  int columns;
  bool is_left_transposed = false;
};

struct Pointers {
  const void* left;
  const void* right;
  void* result;
};

template <class... Arguments>
int call(void* library, const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

bench::Work call_openblas(void* library, const Problem& problem, Pointers pointers) {
  return [=] {
    constexpr int row_major = 101;
    constexpr int plain = 111;
    const auto [name, count, side, columns, is_left_transposed] = problem;
    const int left_layout = plain + (is_left_transposed ? 1 : 0);
    for (std::int64_t k = 0; k < count; ++k) {
      const float* left = static_cast<const float*>(pointers.left) + k * side * side;
      const float* right = static_cast<const float*>(pointers.right) + k * side * columns;
      float* result = static_cast<float*>(pointers.result) + k * side * columns;
      if (columns == 1)
        call(library, "cblas_sgemv", row_major, left_layout, side, side, 1.0F, left, side, right, 1, 0.0F,
             result, 1);
      else
        call(library, "cblas_sgemm", row_major, left_layout, plain, side, columns, side, 1.0F, left, side,
             right, columns, 0.0F, result, columns);
    }
  };
}

/// On skel's stream, so that one wait serves both.
bench::Work call_cublas(void* library, const Problem& problem, Pointers pointers, bool is_half) {
  void* handle = nullptr;
  if (call(library, "cublasCreate_v2", &handle) != 0) throw Error("cuBLAS did not start");
  call(library, "cublasSetStream_v2", handle, native_queue(current_device()).queue.as<void*>());
  return [=] {
    constexpr float one = 1;
    constexpr float zero = 0;
    constexpr int in_float = 68;
    constexpr int any_algorithm = -1;
    const auto [name, count, side, columns, is_left_transposed] = problem;
    const int type = is_half ? 2 : 0;
    const std::int64_t spacing = std::int64_t{side} * columns;
    call(library, "cublasGemmStridedBatchedEx", handle, 0, is_left_transposed ? 1 : 0, columns, side, side,
         &one, pointers.right, type, columns, spacing, pointers.left, type, side, std::int64_t{side} * side,
         &zero, pointers.result, type, columns, spacing, count, in_float, any_algorithm);
  };
}

template <Element T>
void compare(void* library, bool is_cuda, const Problem& problem) {
  const Shape shape{problem.count, problem.side, problem.columns};
  const Array a = random::uniform<T>({problem.count, problem.side, problem.side}, 1);
  const Array b = random::uniform<T>(shape, 2);
  const Buffer<T> left = to_buffer(a);
  const Buffer<T> right = to_buffer(b);
  const Buffer<T> result = to_buffer(zeros<T>(shape));
  const Pointers pointers{left.native().template as<void*>(), right.native().template as<void*>(),
                          result.native().template as<void*>()};
  const bench::Work direct = is_cuda ? call_cublas(library, problem, pointers, std::same_as<T, half>)
                                     : call_openblas(library, problem, pointers);
  const auto product = [&] { return matmul(problem.is_left_transposed ? swapaxes(a, 1, 2) : a, b); };
  direct();
  if (!item(allclose(product(), to_array(result, shape), 2e-3))) throw Error("the products differ");
  bench::print_times(fmt::format("{} {}", problem.name, problem.side), [&] { eval(product()); }, direct);
}

void compare_on_current_device(int shrink) {
  const bool is_cuda = current_device().name().starts_with("cuda");
  void* library = nullptr;
  if (current_device().name() == "cpu") library = dlopen("libopenblas.so.0", RTLD_NOW);
  for (const char* file : {"libcublas.so.13", "libcublas.so.12"})
    if (is_cuda && library == nullptr) library = dlopen(file, RTLD_NOW);
  if (library == nullptr) return fmt::print("{:12}skipped: it has no BLAS here\n", current_device().name());

  const int side = std::max((is_cuda ? 4096 : 1024) / shrink, 64);
  compare<float>(library, is_cuda, {"float", 1, side, side});
  compare<float>(library, is_cuda, {"transposed", 1, side, side, true});
  compare<float>(library, is_cuda, {"batch of 256,", 256, side / 16, side / 16});
  compare<float>(library, is_cuda, {"by a vector", 1, 4 * side, 1});
  compare<float>(library, is_cuda, {"transposed, vector", 1, 4 * side, 1, true});
  if (is_cuda) compare<half>(library, is_cuda, {"half", 1, side, side});
}

void report(unsigned shrink, bench::DeviceNames names) {
  bench::print_heading("matmul", "direct");
  for (const char* name : names) {
    const DeviceScope scope{name};
    compare_on_current_device(static_cast<int>(shrink));
  }
}

}  // namespace

int main(int argc, char** argv) { return bench::run_command({"skel-bench-matmul"}, argc, argv, report); }
