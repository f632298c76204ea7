#include "skel/device.hpp"

#include <ostream>
#include <utility>

#include "runtime/api/single_device.hpp"
#include "runtime/device/group.hpp"
#include "runtime/device/registry.hpp"
#include "runtime/interop/owners.hpp"
#include "runtime/trace/span.hpp"
#include "skel/device_info.hpp"

namespace skel {
namespace {

thread_local runtime::Device* scoped_device = nullptr;

std::vector<Device> public_devices(const std::vector<runtime::Device*>& implementations) {
  std::vector<Device> list;
  list.reserve(implementations.size());
  for (runtime::Device* implementation : implementations) list.push_back(api::public_device(*implementation));
  return list;
}

void note_finished_work() {
  runtime::release_owners();
  runtime::trace::write_finished();
}

}  // namespace

runtime::Device& api::single_device(Device device) {
  runtime::Device& named = runtime_device(device);
  return named.group() ? named.group()->home() : named;
}

Device::Device() : Device(current_device()) {}

runtime::Device& Device::open(std::string_view text) { return runtime::open_device(text); }

std::string Device::name() const { return implementation_->name(); }

std::string Device::description() const { return implementation_->description(); }

DeviceKind Device::kind() const {
  if (implementation_->group()) return DeviceKind::group;
  switch (implementation_->target().backend) {
    case runtime::Backend::Cpu: return DeviceKind::cpu;
    case runtime::Backend::Cuda: return DeviceKind::cuda;
    case runtime::Backend::OpenCl: return DeviceKind::opencl;
    case runtime::Backend::Reference: break;
  }
  return DeviceKind::reference;
}

DeviceInfo Device::info() const { return implementation_->info(); }

std::vector<Device> Device::members() const {
  return public_devices(runtime::local_members(*implementation_));
}

void Device::synchronize() const {
  if (implementation_->group() || implementation_->is_started()) implementation_->synchronize();
  note_finished_work();
}

std::ostream& operator<<(std::ostream& out, const Device& device) { return out << device.name(); }

Device device(std::string_view text) { return text; }

std::vector<Device> devices() { return public_devices(runtime::all_devices()); }

Device current_device() {
  return api::public_device(scoped_device != nullptr ? *scoped_device : runtime::default_device());
}

DeviceScope::DeviceScope(Device device)
    : outer_(std::exchange(scoped_device, &api::runtime_device(device))) {}

DeviceScope::~DeviceScope() { scoped_device = outer_; }

void synchronize() {
  runtime::synchronize_all();
  note_finished_work();
}

}  // namespace skel
