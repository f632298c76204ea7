#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <istream>
#include <ostream>
#include <stdexcept>
#include <utility>

#include "compiler/skelcl/hardware.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/group.hpp"
#include "runtime/device/registry.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skelcl {
namespace detail {
namespace {

using HardwareList = std::vector<std::shared_ptr<const Hardware>>;

constexpr std::array<std::string_view, 5> type_names{"ALL", "CPU", "GPU", "ACCELERATOR", "DEFAULT"};

HardwareList describe(const std::vector<skel::runtime::Device*>& devices) {
  std::optional<skel::Device> group;
  if (const std::string_view text = skel::runtime::setting("SKEL_DEVICE"); !text.empty())
    if (const skel::runtime::Group* named = skel::runtime::open_device(text).group();
        named && named->size() == devices.size())
      group = skel::device(text);
  HardwareList list;
  for (skel::runtime::Device* each : devices) {
    const skel::Device device = skel::api::public_device(*each);
    list.push_back(std::make_shared<Hardware>(Hardware{device, device.info(), list.empty(), group}));
  }
  return list;
}

std::string summary_of(const HardwareList& list) {
  std::string text;
  for (const auto& hardware : list)
    text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", hardware->info.id,
                        Device(0, hardware).typeAsString());
  return text;
}

/// Those of one back end and vendor form a platform. Hardware is on each platform that reaches it.
std::vector<HardwareList> platforms() {
  std::vector<skel::runtime::Device*> devices = skel::runtime::default_devices();
  if (skel::runtime::setting("SKEL_DEVICE").empty()) {
    devices = skel::runtime::all_devices();
    std::erase(devices, &skel::runtime::open_device("reference"));
  }
  std::vector<HardwareList> found;
  for (const auto& hardware : describe(devices)) {
    const auto platform = std::ranges::find_if(found, [&](const HardwareList& other) {
      return other.front()->device.kind() == hardware->device.kind() &&
             other.front()->info.vendor == hardware->info.vendor;
    });
    (platform != found.end() ? *platform : found.emplace_back()).push_back(hardware);
  }
  return found;
}

void require_empty(const DeviceList& list) {
  if (!list.empty()) throw skel::Error("skelcl::init: devices are selected already; call terminate first");
}

Device::Type type_of(const Hardware& hardware) {
  switch (hardware.info.device_class) {
    case skel::DeviceClass::cpu: return Device::CPU;
    case skel::DeviceClass::gpu: return Device::GPU;
    default: return Device::ACCELERATOR;
  }
}

}  // namespace

constinit DeviceList globalDeviceList;

Device::Device(id_type id, std::shared_ptr<const Hardware> hardware)
    : id_(id), hardware_(std::move(hardware)) {}

bool Device::isType(Type type) const {
  return type == ALL || (type == DEFAULT ? hardware_->is_default : type == type_of(*hardware_));
}

std::string Device::typeAsString() const { return std::string(type_names[type_of(*hardware_)]); }
std::string Device::name() const { return hardware_->info.name; }
std::string Device::vendorName() const { return hardware_->info.vendor; }
bool Device::supportsDouble() const { return hardware_->info.has_double; }
unsigned Device::maxComputeUnits() const { return hardware_->info.processing_elements; }
unsigned Device::maxClockFrequency() const { return hardware_->info.clock_megahertz; }
std::size_t Device::maxWorkGroupSize() const { return hardware_->info.largest_group; }
std::size_t Device::maxMemAllocSize() const { return hardware_->info.largest_buffer_bytes; }
std::size_t Device::globalMemSize() const { return hardware_->info.memory_bytes; }
std::size_t Device::localMemSize() const { return hardware_->info.local_memory_bytes; }
void Device::wait() const { hardware_->device.synchronize(); }

bool Device::operator==(const Device& other) const {
  return id_ == other.id_ && hardware_->device == other.hardware_->device;
}

std::ostream& operator<<(std::ostream& out, Device::Type type) { return out << type_names.at(type); }

std::istream& operator>>(std::istream& in, Device::Type& type) {
  std::string word;
  in >> word;
  const auto* const found = std::ranges::find(type_names, word == "ANY" ? "ALL" : word);
  if (found == type_names.end())
    throw std::invalid_argument(
        fmt::format("\"{}\" is no device type: use ALL, ANY, CPU, GPU, ACCELERATOR or DEFAULT", word));
  type = static_cast<Device::Type>(found - type_names.begin());
  return in;
}

DeviceList::DeviceList(std::initializer_list<value_type> devices) : devices_(devices) {
  if (std::ranges::count(devices_, nullptr) != 0)
    throw skel::ArgumentError("skelcl: a device list cannot hold a null pointer");
}

void DeviceList::init(DeviceProperties properties) {
  require_empty(*this);
  if (properties.most_ == 0) throw skel::DeviceError("skelcl::init: nDevices(0) selects no device");
  const HardwareList candidates = describe(skel::runtime::default_devices());
  for (const auto& hardware : candidates)
    if (const Device next(size(), hardware); size() < properties.most_ && next.isType(properties.type_))
      devices_.push_back(std::make_shared<Device>(next));
  if (empty())
    throw skel::DeviceError(
        fmt::format("skelcl::init: no device is of the type {}; {} {}", type_names.at(properties.type_),
                    skel::runtime::setting("SKEL_DEVICE").empty() ? "there is only" : "SKEL_DEVICE offers",
                    summary_of(candidates)));
}

void DeviceList::init(PlatformID platform, DeviceID device) {
  require_empty(*this);
  const std::vector<HardwareList> all = platforms();
  if (platform.index >= all.size())
    throw skel::DeviceError(
        fmt::format("skelcl::init: there is no platform {}; the last is {}", platform.index, all.size() - 1));
  const HardwareList& offered = all[platform.index];
  if (device.index >= offered.size())
    throw skel::DeviceError(fmt::format("skelcl::init: platform {} has no device {}, only {}", platform.index,
                                        device.index, summary_of(offered)));
  devices_.push_back(std::make_shared<Device>(0, offered[device.index]));
}

void DeviceList::barrier() const {
  for (const value_type& each : devices_) each->wait();
}

DeviceList::const_reference DeviceList::at(size_type position) const {
  if (empty())
    throw std::out_of_range("skelcl: there is no device; call skelcl::init first, and set a distribution");
  if (position >= size())
    throw std::out_of_range(fmt::format("skelcl: there is no device {} in a list of {}", position, size()));
  return devices_[position];
}

bool DeviceList::operator==(const DeviceList& other) const {
  return std::ranges::equal(devices_, other.devices_,
                            [](const value_type& a, const value_type& b) { return *a == *b; });
}

skel::Device device_of(const DeviceList& devices) {
  if (devices.size() == 1) return device_of(*devices.front());
  std::vector<skel::Device> members;
  std::string names;
  for (const auto& each : devices) {
    members.push_back(device_of(*each));
    names += (names.empty() ? "" : ",") + members.back().name();
  }
  // One group may have several names, and the program's own arrays are on that of SKEL_DEVICE.
  const std::optional<skel::Device> offered = devices.front()->hardware().group;
  return offered && offered->members() == members ? *offered : skel::device(names);
}

}  // namespace detail

void init(detail::DeviceProperties properties) { detail::globalDeviceList.init(properties); }

void init(detail::PlatformID platform, detail::DeviceID device) {
  detail::globalDeviceList.init(platform, device);
}

void terminate() { std::exchange(detail::globalDeviceList, {}).barrier(); }

}  // namespace skelcl
