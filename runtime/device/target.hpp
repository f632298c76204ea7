#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace skel::runtime {

/// Stored plans hold these values: only append.
enum class Backend : std::uint8_t { Cpu, Cuda, OpenCl, Reference };

/// "cpu", "cuda", "opencl" or "reference".
std::string_view name_of(Backend backend);

/// All that the compiler knows of a device. Code for a target can be made where no such device exists.
struct Target {
  Backend backend = Backend::Cpu;
  /// "sm_90" for CUDA. For the CPU, an LLVM processor name, or empty for the host's. Empty for OpenCL.
  std::string architecture;
  /// The width of the CPU's vector registers.
  int vector_bytes = 32;
  /// The last-level cache: outputs beyond it are not worth keeping there.
  std::int64_t cache_bytes = std::int64_t{32} << 20;
  /// The most buffers and values that one kernel may take.
  int max_arguments = 480;
  /// The most lanes in a GPU work-group.
  int max_group_size = 256;
  bool has_double = true;
  /// Whether `float` keeps denormals and has correctly rounded division, square root and `fma`.
  bool has_exact_float = true;
  /// Whether the buffers that it allocates start on cache lines.
  bool has_aligned_buffers = true;

  bool operator==(const Target&) const = default;
};

/// The target that "cpu[:processor]", "cuda[:sm_NN]" or "opencl" names. Throws `DeviceError` for other text.
Target parse_target(std::string_view text);
std::string to_string(const Target& target);

}  // namespace skel::runtime
