#include "compiler/frontend/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "skel/error.hpp"

namespace skel::frontend {
namespace {

constexpr std::string_view extensions =
    "-cl-ext=-all,+cl_khr_fp64,+cl_khr_byte_addressable_store,"
    "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"
    "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"
    "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics";

constexpr auto fixed_arguments = std::to_array<std::string_view>(
    {"-triple", "nvptx64-unknown-unknown", "-x", "cl", "-cl-std=CL1.2", extensions,
     "-fdeclare-opencl-builtins", "-nostdsysteminc", "-nobuiltininc", "-disable-pragma-debug-crash",
     "-ferror-limit", "20",
     // The code is for every device.
     "-U__NVPTX__", "-U__PTX__", "-U__CUDA_ARCH__", "-D__OPENCL_VERSION__=120",
     // No pass runs. This only keeps the hints for loops, and functions open to inlining.
     "-O2", "-disable-lifetime-markers", "-discard-value-names",
     // Every function gets a body, `static` or `inline` as it may be.
     "-femit-all-decls", "-fgnu89-inline",
     // What kernels count on, though C does not promise it.
     "-fwrapv", "-relaxed-aliasing", "-no-enable-noundef-analysis", "-cl-fp32-correctly-rounded-divide-sqrt",
     // Mere warnings in the compilers that drivers have.
     "-Wno-int-conversion", "-Wno-implicit-int"});

constexpr auto passed_on = std::to_array<std::string_view>(
    {"-cl-single-precision-constant", "-cl-mad-enable", "-cl-no-signed-zeros",
     "-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math", "-w"});

/// Permissions that skel has no use for, and requests that it meets anyway.
constexpr auto without_effect = std::to_array<std::string_view>(
    {"-cl-std=CL1.0", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-denorms-are-zero", "-cl-opt-disable",
     "-cl-strict-aliasing", "-cl-kernel-arg-info", "-cl-fp32-correctly-rounded-divide-sqrt",
     "-cl-uniform-work-group-size", "-g"});

constexpr auto image_types =
    std::to_array<std::string_view>({"image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t",
                                     "image2d_array_t", "image3d_t", "sampler_t"});

bool contains(const auto& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

std::string forbid(std::string_view word, std::string_view message) {
  return fmt::format("#define {0} _Pragma(\"GCC error \\\"{1}\\\"\") {0}\n", word, message);
}

}  // namespace

std::vector<std::string> clang_arguments(const runtime::Code& code, Purpose purpose) {
  std::vector<std::string> arguments(fixed_arguments.begin(), fixed_arguments.end());
  const bool contracts = relaxes_math(code) || contains(code.options, "-cl-mad-enable");
  arguments.emplace_back(contracts ? "-ffp-contract=fast" : "-ffp-contract=off");
  if (!contains(code.options, "-Werror")) arguments.emplace_back("-w");
  for (const std::string& option : code.options) {
    const std::string start = option.substr(0, 2);
    if (start == "-D" || start == "-U" || start == "-I" || start == "-W" || contains(passed_on, option))
      arguments.push_back(option);
    else if (purpose == Purpose::Translate && !contains(without_effect, option) &&
             !option.starts_with("-cl-nv-"))
      throw CompileError(fmt::format("cannot build {}: {} is not a compiler option of OpenCL C 1.2",
                                     code.file_name, option));
  }
  return arguments;
}

std::string prelude(Purpose purpose) {
  std::string text;
  for (const std::string_view type : image_types)
    text += forbid(type, "images and samplers are not supported: use a buffer");
  if (purpose == Purpose::Translate)
    text += forbid("printf", "printf works only in kernels on OpenCL devices");
  return text;
}

bool relaxes_math(const runtime::Code& code) {
  return contains(code.options, "-cl-fast-relaxed-math") ||
         contains(code.options, "-cl-unsafe-math-optimizations");
}

}  // namespace skel::frontend
