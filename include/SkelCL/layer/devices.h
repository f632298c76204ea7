#pragma once

#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <limits>
#include <memory>
#include <string>
#include <vector>

// Start-up, and the devices that it selects.
namespace skelcl {
namespace detail {

/// skel's device, and the facts about it.
struct Hardware;

class Device {
 public:
  using id_type = std::size_t;
  using ptr_type = std::shared_ptr<Device>;
  enum Type { ALL, ANY = ALL, CPU, GPU, ACCELERATOR, DEFAULT };

  Device(id_type id, std::shared_ptr<const Hardware> hardware);

  id_type id() const { return id_; }
  bool isType(Type type) const;
  std::string typeAsString() const;
  std::string name() const;
  std::string vendorName() const;
  bool supportsDouble() const;
  unsigned maxComputeUnits() const;
  unsigned maxClockFrequency() const;
  std::size_t maxWorkGroupSize() const;
  std::size_t maxMemAllocSize() const;
  std::size_t globalMemSize() const;
  std::size_t localMemSize() const;
  /// Waits for the work that has been started here.
  void wait() const;

  /// For the library.
  const Hardware& hardware() const { return *hardware_; }
  bool operator==(const Device& other) const;

 private:
  id_type id_;
  std::shared_ptr<const Hardware> hardware_;
};

std::ostream& operator<<(std::ostream& out, Device::Type type);
/// Throws `std::invalid_argument` for a word that names no type.
std::istream& operator>>(std::istream& in, Device::Type& type);

struct PlatformID {
  std::size_t index;
};

struct DeviceID {
  std::size_t index;
};

class DeviceProperties {
 public:
  explicit DeviceProperties(std::size_t most) : most_(most) {}

  DeviceProperties& deviceType(Device::Type type) {
    type_ = type;
    return *this;
  }

 private:
  friend class DeviceList;

  std::size_t most_;
  Device::Type type_ = Device::ALL;
};

class DeviceList {
 public:
  using value_type = std::shared_ptr<Device>;
  using size_type = std::size_t;
  using const_reference = const value_type&;
  using const_iterator = std::vector<value_type>::const_iterator;
  using const_reverse_iterator = std::vector<value_type>::const_reverse_iterator;

  DeviceList() = default;
  DeviceList(std::initializer_list<value_type> devices);

  /// Both throw if nothing matches, or if the list is not empty.
  void init(DeviceProperties properties);
  void init(PlatformID platform, DeviceID device);
  void clear() { devices_.clear(); }
  /// Waits for the work that has been started on any of them.
  void barrier() const;

  size_type size() const { return devices_.size(); }
  bool empty() const { return devices_.empty(); }
  const_iterator begin() const { return devices_.begin(); }
  const_iterator end() const { return devices_.end(); }
  const_reverse_iterator rbegin() const { return devices_.rbegin(); }
  const_reverse_iterator rend() const { return devices_.rend(); }
  /// These four throw `std::out_of_range`.
  const_reference at(size_type position) const;
  const_reference operator[](size_type position) const { return at(position); }
  const_reference front() const { return at(0); }
  const_reference back() const { return at(size() - 1); }

  bool operator==(const DeviceList& other) const;
  bool operator!=(const DeviceList& other) const { return !(*this == other); }

 private:
  std::vector<value_type> devices_;
};

extern DeviceList globalDeviceList;

}  // namespace detail

using device_type = detail::Device::Type;

inline detail::PlatformID platform(std::size_t index) { return {index}; }
inline detail::DeviceID device(std::size_t index) { return {index}; }
inline detail::DeviceProperties nDevices(std::size_t most) { return detail::DeviceProperties(most); }
inline detail::DeviceProperties allDevices() { return nDevices(std::numeric_limits<std::size_t>::max()); }

/// Selects among the devices of `SKEL_DEVICE`, or without it among all the hardware.
void init(detail::DeviceProperties properties = allDevices());
void init(detail::PlatformID platform, detail::DeviceID device);
/// Containers keep their values and their devices.
void terminate();

}  // namespace skelcl
