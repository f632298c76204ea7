#pragma once

#include "runtime/device/device.hpp"

namespace skel::runtime {

/// A device whose memory is the host's, and whose work is finished when the call that starts it returns.
class HostDevice : public Device {
 public:
  const Buffer& tickets() override;
  void clear(const Buffer& buffer) override;
  void write(const Buffer& to, std::span<const std::byte> from) override;
  void read(const Buffer& from, std::span<std::byte> to) override;
  void synchronize() override {}

 protected:
  HostDevice(std::string description, const Target& target);
};

/// Holds the arrays of the interpreter, and loads no kernels.
Device& reference_device();

}  // namespace skel::runtime
