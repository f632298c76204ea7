#include "runtime/device/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "runtime/cuda/architecture.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

/// OpenCL promises 1024 bytes of kernel parameters.
constexpr int portable_opencl_arguments = 1024 / 8;
/// The oldest architecture that current drivers support. Its PTX runs on all later ones.
constexpr std::string_view portable_cuda_architecture = "sm_75";

Target host_target() {
  Target target;
  __builtin_cpu_init();
  target.vector_bytes = __builtin_cpu_supports("avx512bw") ? 64 : __builtin_cpu_supports("avx2") ? 32 : 16;
  // `sysconf` adds up caches that no one core can reach.
  if (std::int64_t kibibytes = 0;
      std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kibibytes)
    target.cache_bytes = kibibytes << 10;
  return target;
}

int vector_bytes_of(std::string_view processor) {
  if (processor == "x86-64" || processor == "x86-64-v2") return 16;
  return processor == "x86-64-v4" ? 64 : 32;
}

bool is_processor_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_';
  });
}

bool is_cuda_architecture(std::string_view text) { return cuda::sm_number(text) >= 10; }

}  // namespace

std::string_view name_of(Backend backend) {
  switch (backend) {
    case Backend::Cpu: return "cpu";
    case Backend::Cuda: return "cuda";
    case Backend::OpenCl: return "opencl";
    case Backend::Reference: break;
  }
  return "reference";
}

Target parse_target(std::string_view text) {
  const auto [name, qualifier] = QualifiedName(text);
  if (text == name_of(Backend::Cpu)) return host_target();
  if (text == name_of(Backend::OpenCl))
    return {.backend = Backend::OpenCl, .max_arguments = portable_opencl_arguments};
  if (name == name_of(Backend::Cpu) && is_processor_name(*qualifier))
    return {.architecture = std::string(*qualifier), .vector_bytes = vector_bytes_of(*qualifier)};
  if (const std::string_view architecture = qualifier.value_or(portable_cuda_architecture);
      name == name_of(Backend::Cuda) && is_cuda_architecture(architecture))
    return {.backend = Backend::Cuda, .architecture = std::string(architecture)};
  throw DeviceError(fmt::format("unknown target \"{}\": use cpu[:processor], cuda[:sm_NN] or opencl", text));
}

std::string to_string(const Target& target) {
  return fmt::format("{}{}{}", name_of(target.backend), target.architecture.empty() ? "" : ":",
                     target.architecture);
}

}  // namespace skel::runtime
