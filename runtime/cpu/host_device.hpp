#pragma once

#include <optional>

#include "runtime/device/device.hpp"

namespace skel::runtime {

/// A device whose memory is the host's, and whose work is finished when the call that starts it returns.
class HostDevice : public Device {
 public:
  const Buffer& tickets() override;
  Stream& stream(Channel channel) override;
  bool reaches(Device& other) override { return other.has_host_memory(); }
  void synchronize() override {}
  std::unique_ptr<Device> make_logical(std::string name, std::size_t cap) override;

 protected:
  HostDevice(std::string description, const Target& target);
  HostDevice(std::string name, Device& hardware, std::size_t cap);
  void describe(DeviceInfo& info) const override;
};

/// What the system says of the processor under a heading such as "model name".
std::optional<std::string> processor_fact(std::string_view heading);

/// Holds the arrays of the interpreter, and loads no kernels.
Device& reference_device();

}  // namespace skel::runtime
