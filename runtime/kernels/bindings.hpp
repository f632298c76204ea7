#pragma once

#include <span>
#include <vector>

#include "runtime/kernels/arguments.hpp"

namespace skel::runtime {

/// The arguments of one launch, as a device takes them. It keeps its capacity, so a kernel that keeps one
/// launches with no allocation.
///
/// A part of a buffer goes by way of a stand-in, a buffer of its own, where the device cannot be given the
/// place itself: inside an OpenCL buffer, at an address that does not suit the parameter, or in wrapped
/// memory on another device, of which no copy can be trusted later.
class Bindings {
 public:
  /// Brings the buffers to the device. The arguments are checked, and outlive the launch. Those that are host
  /// memory are left for `bind_memory`.
  void bind(Device& device, const KernelSignature& kernel, std::span<const KernelArgument> arguments);
  void bind_memory(std::size_t index, RawMemory memory) { raw_[index] = memory; }
  std::span<const RawArgument> raw() const { return raw_; }

  bool has_stand_ins() const { return !stand_ins_.empty(); }
  /// After the launch: queues the copies from the stand-ins that it may have written.
  void write_back() const;
  /// Lets go of the memory.
  void clear();

 private:
  struct StandIn {
    const detail::BufferPart* part;
    Use use;
    Device* source_device;
    Buffer source;
    Buffer memory;
  };

  void bind_buffer(std::size_t index, Use use);
  NativeMemory stand_in_for(std::size_t index, Use use, Device& source_device, Buffer source);

  Device* device_ = nullptr;
  const KernelSignature* kernel_ = nullptr;
  std::span<const KernelArgument> arguments_;
  std::vector<RawArgument> raw_;
  std::vector<Buffer> held_;
  std::vector<StandIn> stand_ins_;
};

}  // namespace skel::runtime
