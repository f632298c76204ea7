#include "runtime/device/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <mutex>

#include "runtime/cpu/cpu_device.hpp"
#include "runtime/cpu/host_device.hpp"
#include "runtime/cuda/cuda_device.hpp"
#include "runtime/device/device_text.hpp"
#include "runtime/device/group.hpp"
#include "runtime/mpi/launch.hpp"
#include "runtime/mpi/ranks.hpp"
#include "runtime/opencl/opencl_device.hpp"
#include "runtime/support/lazy.hpp"
#include "runtime/support/parse.hpp"
#include "skel/device_info.hpp"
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

/// Logical devices and groups, which are made when first named.
class Catalogue {
 public:
  template <class Make>
  Device& find_or(std::string_view name, const Make& make) {
    if (Device* found = find(name)) return *found;
    const std::lock_guard lock(mutex_);
    if (Device* found = find(name)) return *found;
    std::unique_ptr<Device> made = make();
    newest_ = new Entry{std::move(made), newest_};
    return *newest_.load()->device;
  }

  void synchronize() const {
    for (const Entry* entry = newest_; entry; entry = entry->older)
      if (entry->device->is_started()) entry->device->synchronize();
  }

 private:
  struct Entry {
    std::unique_ptr<Device> device;
    const Entry* older;
  };

  Device* find(std::string_view name) const {
    for (const Entry* entry = newest_; entry; entry = entry->older)
      if (entry->device->name() == name) return entry->device.get();
    return nullptr;
  }

  std::atomic<const Entry*> newest_ = nullptr;
  std::mutex mutex_;
};

constinit Catalogue logical_devices;
constinit Catalogue groups;

/// A family's name alone stands for its devices in turn.
Device& open_plain(std::string_view text, unsigned turn = 0) {
  if (text == name_of(Backend::Cpu)) return cpu_device();
  if (text == name_of(Backend::Reference)) return reference_device();
  const auto [name, qualifier] = QualifiedName(text);
  Family* const family = name == name_of(Backend::Cuda)     ? &cuda_family
                         : name == name_of(Backend::OpenCl) ? &opencl_family
                                                            : nullptr;
  if (family && !qualifier)
    return family->open(text, turn % std::max<std::size_t>(family->devices().size(), 1));
  if (const std::optional<unsigned> index = parse_unsigned(qualifier.value_or("")); family && index)
    return family->open(text, *index);
  throw DeviceError(
      fmt::format("unknown device \"{}\": use cpu, cuda[:n], opencl[:n] or reference, or a group such as "
                  "cuda:0,cpu, cpu*3, cuda:0@2GiB or mpi",
                  text));
}

DeviceText with_full_names(DeviceText text, unsigned turn = 0) {
  for (DeviceEntry& entry : text.entries) entry.hardware = open_plain(entry.hardware, turn).name();
  return text;
}

std::vector<Device*> open_members(const DeviceText& text) {
  std::vector<Device*> members;
  for (const DeviceEntry& member : members_of(text)) {
    Device& hardware = open_plain(member.hardware);
    const std::string name = to_string(member);
    const auto make = [&] {
      return hardware.make_logical(name, member.cap.value_or(std::numeric_limits<std::size_t>::max()));
    };
    members.push_back(member.number || member.cap ? &logical_devices.find_or(name, make) : &hardware);
  }
  return members;
}

Device& open_on_all_ranks(const DeviceText& text) {
  const std::string name = to_string(text);
  return groups.find_or(name, [&] {
    Ranks& ranks = Ranks::world();
    std::vector<Device*> local;
    ranks.together(0, [&] { local = open_members(with_full_names(text, mpi::rank_on_machine())); });
    return Group::make(name, local, &ranks);
  });
}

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
  DeviceText parsed = parse_device_text(text);
  if (parsed.spans_ranks) return open_on_all_ranks(parsed);
  parsed = with_full_names(std::move(parsed));
  const std::vector<Device*> members = open_members(parsed);
  if (!parsed.is_group()) return *members.front();
  const std::string name = to_string(parsed);
  return groups.find_or(name, [&] { return Group::make(name, members, nullptr); });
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

std::vector<Device*> local_members(Device& device) {
  if (!device.group()) return {&device};
  std::vector<Device*> local;
  for (const Member& member : device.group()->members())
    if (member.device) local.push_back(member.device);
  return local;
}

std::vector<Device*> default_devices() {
  if (!setting("SKEL_DEVICE").empty()) return local_members(choose_default_device());
  std::vector<Device*> chosen;
  for (Device* device : all_devices()) {
    const Backend backend = device->target().backend;
    const auto is_twin = [&](const Device* other) {
      return other->target().backend == Backend::Cuda && other->description() == device->description();
    };
    // OpenCL may offer the CPU and the CUDA devices again.
    const bool is_repeat = backend == Backend::OpenCl && (device->info().device_class == DeviceClass::cpu ||
                                                          std::ranges::any_of(chosen, is_twin));
    if (backend != Backend::Reference && !is_repeat) chosen.push_back(device);
  }
  return chosen;
}

void synchronize_all() {
  cuda_family.synchronize();
  opencl_family.synchronize();
  logical_devices.synchronize();
}

}  // namespace skel::runtime
