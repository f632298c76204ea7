#include "skel/device.hpp"

#include <ostream>
#include <utility>

#include "runtime/api/device_access.hpp"
#include "runtime/device/registry.hpp"

namespace skel {
namespace {

thread_local runtime::Device* scoped_device = nullptr;

}  // namespace

Device::Device() : Device(current_device()) {}

runtime::Device& Device::open(std::string_view text) { return runtime::open_device(text); }

std::string Device::name() const { return implementation_->name(); }

std::string Device::description() const { return implementation_->description(); }

std::ostream& operator<<(std::ostream& out, const Device& device) { return out << device.name(); }

Device device(std::string_view text) { return text; }

std::vector<Device> devices() {
  std::vector<Device> present;
  for (runtime::Device* implementation : runtime::all_devices())
    present.push_back(api::public_device(*implementation));
  return present;
}

Device current_device() {
  return api::public_device(scoped_device != nullptr ? *scoped_device : runtime::default_device());
}

DeviceScope::DeviceScope(Device device)
    : outer_(std::exchange(scoped_device, &api::runtime_device(device))) {}

DeviceScope::~DeviceScope() { scoped_device = outer_; }

void synchronize() { runtime::synchronize_all(); }

}  // namespace skel
