#include "runtime/device/registry.hpp"

#include <fmt/core.h>

#include "runtime/cpu/cpu_device.hpp"
#include "runtime/cpu/host_device.hpp"
#include "runtime/cuda/cuda_device.hpp"
#include "runtime/opencl/opencl_device.hpp"
#include "runtime/support/lazy.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

/// The devices of one driver, which is loaded when they are first asked for.
class Family {
 public:
  using Devices = std::vector<std::unique_ptr<Device>>;

  constexpr explicit Family(Devices (*find)()) : find_(find) {}

  const Devices& devices() { return search().devices; }

  Device& open(std::string_view text, std::size_t index) {
    const auto& [found, absence] = search();
    if (index < found.size()) return *found[index];
    const std::string reason = found.empty() ? absence : "the last one is " + found.back()->name();
    throw DeviceError(fmt::format("there is no device \"{}\": {}", text, reason));
  }

  void synchronize() const {
    if (const Search* done = search_.peek())
      for (const auto& device : done->devices)
        if (device->is_started()) device->synchronize();
  }

 private:
  struct Search {
    Devices devices;
    std::string absence;
  };

  const Search& search() {
    return search_.get([&]() -> Search {
      try {
        return {.devices = find_(), .absence = "the driver lists none"};
      } catch (const DeviceError& error) {
        return {.absence = error.what()};
      }
    });
  }

  Devices (*find_)();
  Lazy<Search> search_;
};

constinit Family cuda_family(cuda::find_devices);
constinit Family opencl_family(opencl::find_devices);

Device& choose_default_device() {
  if (const std::string_view text = setting("SKEL_DEVICE"); !text.empty()) {
    try {
      return open_device(text);
    } catch (const DeviceError& error) {
      throw DeviceError(fmt::format("SKEL_DEVICE: {}", error.what()));
    }
  }
  return cuda_family.devices().empty() ? cpu_device() : *cuda_family.devices().front();
}

}  // namespace

Device& open_device(std::string_view text) {
  text = trimmed(text);
  if (text == name_of(Backend::Cpu)) return cpu_device();
  if (text == name_of(Backend::Reference)) return reference_device();
  const auto [name, qualifier] = QualifiedName(text);
  if (const std::optional<unsigned> index = parse_unsigned(qualifier.value_or("0"))) {
    if (name == name_of(Backend::Cuda)) return cuda_family.open(text, *index);
    if (name == name_of(Backend::OpenCl)) return opencl_family.open(text, *index);
  }
  throw DeviceError(fmt::format("unknown device \"{}\": use cpu, cuda[:n], opencl[:n] or reference", text));
}

std::vector<Device*> all_devices() {
  std::vector<Device*> devices;
  for (const auto& device : cuda_family.devices()) devices.push_back(device.get());
  devices.push_back(&cpu_device());
  for (const auto& device : opencl_family.devices()) devices.push_back(device.get());
  devices.push_back(&reference_device());
  return devices;
}

Device& default_device() {
  static Device& chosen = choose_default_device();
  return chosen;
}

void synchronize_all() {
  cuda_family.synchronize();
  opencl_family.synchronize();
}

}  // namespace skel::runtime
