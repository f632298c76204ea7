#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/device/target.hpp"
#include "runtime/kernels/module.hpp"

namespace skel::runtime {

/// A kernel in OpenCL C, past the front end but for no device in particular.
struct PortableKernel {
  KernelSignature signature;
  std::string bitcode;
};

/// What the runtime needs of libskel to run OpenCL C on the CPU and on CUDA. Any thread may call it, and it
/// throws `CompileError`.
class KernelCompiler {
 public:
  /// Only checks and describes the text, for a device that compiles it itself.
  virtual std::vector<KernelSignature> describe(const Code& code) const = 0;
  virtual std::vector<PortableKernel> translate(const Code& code) const = 0;
  /// What `make_cpu_kernel` takes, or PTX as `runtime/cuda/launch_layout.hpp` describes it. With `group`,
  /// the code need serve only groups of that size.
  virtual std::string compile(const PortableKernel& kernel, const Target& target,
                              const std::optional<Extents3>& group) const = 0;

 protected:
  ~KernelCompiler() = default;
};

/// libskel calls this as it loads.
void set_kernel_compiler(const KernelCompiler& compiler);

/// Null in a program that has the runtime alone.
const KernelCompiler* find_kernel_compiler();

/// Gives what `KernelCompiler::compile` does for one kernel and one device, perhaps from saved code.
using CompileKernel = std::function<std::string(const std::optional<Extents3>& group)>;

/// A kernel for a device whose memory is the host's.
std::unique_ptr<RawKernel> make_cpu_kernel(KernelSignature signature, CompileKernel compile, Device& device);

}  // namespace skel::runtime
