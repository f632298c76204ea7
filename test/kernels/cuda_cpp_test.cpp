// CUDA C++ through NVRTC. What needs no device runs wherever NVRTC is installed.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "runtime/cuda/nvrtc.hpp"
#include "test/kernels/kernels.hpp"
#include "test/support/checks.hpp"
#include "test/support/scratch.hpp"

namespace skel::test {
namespace {

using Floats = std::vector<float>;

constexpr const char* kernels_text = R"(
  struct Line { char tag; double slope; float offset; };
  extern "C" __global__ void apply(float* __restrict__ out, const float* in, Line line, unsigned long long n) {
    const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = line.slope * in[i] + line.offset;
  }
  namespace shapes {
  __global__ void mirror(float* out, const float* in) {
    extern __shared__ float tile[];
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = in[i];
    __syncthreads();
    out[i] = tile[blockDim.x - 1 - threadIdx.x];
  }
  }
  template <class T> __global__ void fill(T* out, T value) { out[threadIdx.x] = value; }
  template __global__ void fill<short>(short*, short);
  __global__ void pick(float* out, float4 from) { *out = from.w; }
  __global__ void pick(int* out, int2 from) { *out = from.y; })";

struct Line {
  char tag;
  double slope;
  float offset;
};

/// Each kernel on a line, with the types and sizes of its parameters.
std::string outline(const runtime::BuiltCode& code) {
  std::vector<std::string> lines;
  for (const runtime::BuiltKernel& kernel : code.kernels) {
    std::string& line = lines.emplace_back(kernel.signature.name + ":");
    for (const runtime::Parameter& parameter : kernel.signature.parameters)
      line += fmt::format(" {}{}/{}{}", parameter.is_read_only ? "const " : "", parameter.type.name,
                          parameter.type.size,
                          parameter.passing == runtime::Passing::Value   ? ""
                          : parameter.passing == runtime::Passing::Local ? " local"
                                                                         : "*");
  }
  std::ranges::sort(lines);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

TEST(Nvrtc, TellsTheKernelsAndTheirTypes) {
  const auto compile = [](const std::string& text) {
    return runtime::cuda::compile_cpp(
        {.kind = runtime::CodeKind::CudaCpp, .text = text, .file_name = "own.cu"}, "sm_90");
  };
  try {
    const runtime::cuda::CompiledCpp compiled = compile(kernels_text);
    EXPECT_FALSE(compiled.cubin.empty());
    EXPECT_EQ(outline(compiled.code),
              "apply: float/4* const float/4* Line/24 unsigned long long/8\n"
              "fill<short>: short/2* short/2\n"
              "pick(float*, float4): float/4* float4/16\n"
              "pick(int*, int2): int/4* int2/8\n"
              "shapes::mirror: float/4* const float/4* void/0 local");
  } catch (const DeviceError& absent) {
    GTEST_SKIP() << absent.what();
  }
  EXPECT_TRUE(throws<CompileError>([&] { compile("\n__global__ void f() { missing(); }"); },
                                   {"own.cu(2)", "missing"}));

  EXPECT_EQ(outline(compile(R"(
    extern __shared__ int tile[];
    __device__ __noinline__ int peek(int i) { return tile[i]; }
    __device__ __noinline__ void fetch(int* out) { *out = peek(*out); }
    __device__ __noinline__ void clear(int* out) { *out = 0; }
    __global__ void deep(int* out) { fetch(out); }
    __global__ void plain(int* out) { clear(out); })")
                        .code),
            "deep: int/4* void/0 local\nplain: int/4*");

  std::filesystem::create_directory(scratch_path("inner"));
  write_file("inner/type.cuh", "\xEF\xBB\xBF#pragma once\r\ntypedef short Count;\r\n");
  write_file("inner/plain.cuh", "typedef double Weight;");
  const std::string marked =
      write_file("inner/marked.cuh", "\xEF\xBB\xBF#include \"type.cuh\"\r\n#include \"plain.cuh\"\r\n");
  EXPECT_EQ(outline(compile("#include \"" + marked + "\"\n__global__ void f(Count, Weight) {}").code),
            "f: short/2 double/8");
}

#define SKEL_ONLY_ON_CUDA() \
  if (!on("cuda")) GTEST_SKIP() << "CUDA C++ runs only on CUDA devices"

void check_kernels(const Program& program) {
  const Buffer<float> in = buffer_of(Floats{1, 2, 3, 4});
  EXPECT_EQ(results_of<float>(program, "apply", {.global = 1000}, 4, in, Line{0, 2, 0.5F}, std::uint64_t{3}),
            (Floats{2.5, 4.5, 6.5, 0}));
  EXPECT_EQ(results_of<float>(program, "shapes::mirror", {.global = 4, .local = 2}, 4, in, local<float>(2)),
            (Floats{2, 1, 4, 3}));
  EXPECT_EQ(results_of<std::int16_t>(program, "fill<short>", {.global = 2}, 2, std::int16_t{-3}),
            (std::vector<std::int16_t>{-3, -3}));
  EXPECT_EQ(results_of<float>(program, "pick(float*, float4)", {.global = 1}, 1, Vec<float, 4>{1, 2, 3, 4}),
            Floats{4});
  EXPECT_TRUE(throws<ArgumentError>(
      [&] { results_of<int>(program, "apply", {.global = 1}, 4, in, Line{}, std::uint64_t{3}); },
      {"apply", "buffer of float"}));
}

SKEL_TEST(CudaCpp, KernelsRunFromTextAndFromSavedCode) {
  SKEL_ONLY_ON_CUDA();
  const Program program(kernels_text, {.kind = ProgramKind::cuda});
  check_kernels(program);
  reset_stats();
  check_kernels(Program(kernels_text, {.kind = ProgramKind::cuda}));
  EXPECT_EQ(stats().compiles, 0);
  for (const ProgramKind kind : {ProgramKind::intermediate, ProgramKind::binary}) {
    program.save(scratch_path("cuda.saved"), kind);
    check_kernels(Program::load(scratch_path("cuda.saved"), {.kind = kind}));
  }
}

SKEL_TEST(CudaCpp, FilesHeadersOptionsAndErrors) {
  SKEL_ONLY_ON_CUDA();
  write_file("six.cuh", "\xEF\xBB\xBF#define SIX \\\r\n 6\r\n");
  const std::string text =
      "\xEF\xBB\xBF#include \"six.cuh\"\r\n__global__ void store(int* out) { *out = SIX * SUM; }\r\n";
  const std::string path = write_file("store.cu", text);
  const Program program =
      Program::load(path, {.kind = ProgramKind::cuda, .compiler_arguments = "-D 'SUM=(3 + 4)'"});
  EXPECT_EQ(results_of<int>(program, "store", {.global = 1}, 1), std::vector{42});
  EXPECT_TRUE(throws<ArgumentError>([&] { results_of<int>(program, "store", {.global = 1, .offset = 1}, 1); },
                                    {"offset"}));
  EXPECT_TRUE(throws<CompileError>([&] { Program::load(path, {.kind = ProgramKind::cuda}); },
                                   {"store.cu(2)", "SUM"}));
}

SKEL_CORE_TEST(CudaCpp, OtherDevicesRefuseIt) {
  const Device other = on("cuda") ? device("cpu") : current_device();
  EXPECT_TRUE(
      throws<DeviceError>([&] { Program(kernels_text, {.device = other, .kind = ProgramKind::cuda}); },
                          {other.name(), "only on CUDA"}));
}

}  // namespace
}  // namespace skel::test
