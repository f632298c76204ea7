#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace skel {

namespace runtime {
class Device;
}
namespace detail {
struct DeviceAccess;
}

/// What drives a device.
enum class DeviceKind : std::uint8_t { none, cpu, cuda, opencl, reference, group };

/// What sort of hardware a device is, whatever drives it. `any` is for requests.
enum class DeviceClass : std::uint8_t { any, cpu, gpu, fpga, dataflow };

/// In <skel/device_info.hpp>.
struct DeviceInfo;

/// A place where arrays live and kernels run. Copies refer to the same device, which lasts until exit.
class Device {
 public:
  /// The device on which this thread now makes arrays.
  Device();
  /// As `device(text)`.
  template <std::convertible_to<std::string_view> Text>
  Device(const Text& text) : Device(open(text)) {}

  /// The text that opens it, as in "cuda:0".
  std::string name() const;
  /// The hardware's own name.
  std::string description() const;
  DeviceKind kind() const;
  DeviceInfo info() const;
  /// The devices of a group, in order. Any other device is its own one member.
  std::vector<Device> members() const;

  /// Waits for all work that was started here.
  void synchronize() const;

  bool operator==(const Device&) const = default;

 private:
  friend detail::DeviceAccess;

  explicit Device(runtime::Device& implementation) : implementation_(&implementation) {}
  static runtime::Device& open(std::string_view text);

  runtime::Device* implementation_;
};

/// Writes the name.
std::ostream& operator<<(std::ostream& out, const Device& device);

/// Opens "cpu", "cuda[:n]", "opencl[:n]" or "reference", or a group such as "cuda:0,cpu", "cpu*3",
/// "cuda:0@2GiB" or "mpi". A `DeviceError` says why one is absent.
Device device(std::string_view text);

/// Every device present: CUDA devices, the CPU, OpenCL devices, then `reference`.
std::vector<Device> devices();

/// That of this thread's innermost `DeviceScope`, else `SKEL_DEVICE`, else the first CUDA device, else the
/// CPU.
Device current_device();

/// Sets where this thread makes arrays while the scope lives.
class DeviceScope {
 public:
  [[nodiscard]] explicit DeviceScope(Device device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  runtime::Device* outer_;
};

/// Waits for all started work, on every device.
void synchronize();

}  // namespace skel
