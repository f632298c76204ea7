#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "elements.h"
#include "layout.h"

namespace skelcl::detail {

/// The arrays that hold a container's values on its devices. Only the library sees inside.
class DeviceData;

/// The end of a transfer.
class Event {
 public:
  Event() = default;
  explicit Event(DeviceList devices) : devices_(std::move(devices)) {}

  void wait() const { devices_.barrier(); }

 private:
  DeviceList devices_;
};

/// Describes a device's part of a container.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(std::size_t count, std::size_t element_bytes) : count_(count), element_bytes_(element_bytes) {}

  std::size_t size() const { return count_; }
  std::size_t elemSize() const { return element_bytes_; }
  std::size_t sizeInBytes() const { return count_ * element_bytes_; }
  bool isValid() const { return element_bytes_ != 0; }

 private:
  std::size_t count_ = 0;
  std::size_t element_bytes_ = 0;
};

/// All of a container but its element type: its size, its layout, and which side has its values. Skeletons
/// take these. That of an index container has no values.
class Store {
 public:
  /// `rank` is 1 for a vector and 2 for a matrix.
  Store(const ElementType& type, int rank);
  Store(const Store& other);
  /// Leaves the other empty, with no layout.
  Store(Store&& other) noexcept;
  Store& operator=(const Store& other);
  Store& operator=(Store&& other) noexcept;
  virtual ~Store();

  const ElementType& type() const { return *type_; }
  int rank() const { return rank_; }
  Extents extents() const { return extents_; }
  const SharedLayout& layout() const { return layout_; }
  /// Keeps the values.
  void set_layout(const SharedLayout& wanted);

  bool is_host_current() const { return newest_ != Newest::Devices; }
  bool are_devices_current() const { return newest_ != Newest::Host; }
  void before_host_read() {
    if (newest_ == Newest::Devices) download();
  }
  void before_host_write() {
    if (newest_ != Newest::Host) leave_devices();
  }
  /// Brings the values to the host if a combine function makes them differ from each device's.
  void combine_copies() {
    if (layout_->combine) before_host_read();
  }
  /// The host's values are the only ones now, and have these extents.
  void assign_from_host(Extents extents);
  /// Does nothing with no layout.
  void mark_devices_newest();

  /// Uploads the values if need be. Throws if there is no layout.
  DeviceData& on_devices();
  /// Takes a result, with its extents and its layout.
  void assign(DeviceData result);

  /// Sets memory aside on the devices. Afresh, it first brings the values to the host.
  void reserve_on_devices(bool is_afresh);
  DeviceBuffer part_on(const Device& device) const;

 protected:
  /// Whether the host's storage has been given these extents. The program may have resized it since.
  bool has_host_storage() const { return has_host_storage_; }
  void mark_host_storage() { has_host_storage_ = true; }
  /// Throws unless the extents have `count` elements.
  void check_host_count(std::size_t count) const;
  /// The extents that hold `count` elements, in rows of the same width.
  Extents extents_to_hold(std::size_t count) const;

 private:
  enum class Newest { Host, Both, Devices };
  struct DeviceSide;

  /// For a transfer: as many as the extents say.
  virtual void* host_elements() { return nullptr; }
  void download();
  void leave_devices();
  void require_layout(const char* purpose) const;

  const ElementType* type_;
  int rank_;
  Extents extents_;
  SharedLayout layout_;
  Newest newest_ = Newest::Host;
  bool has_host_storage_ = true;
  /// Null until the devices have been given memory for this size and layout.
  std::unique_ptr<DeviceSide> devices_;
};

template <class T>
class StoreOf final : public Store {
  static_assert(!std::is_same_v<T, bool>, "skelcl: OpenCL C has no buffers of bool; use char.");

 public:
  explicit StoreOf(int axes) : Store(element_type<T>(), axes) {}
  StoreOf(const StoreOf& other)
      : Store(other), values_(other.is_host_current() ? other.values_ : std::vector<T>()) {}
  StoreOf(StoreOf&& other) noexcept : Store(std::move(other)), values_(std::exchange(other.values_, {})) {}
  StoreOf& operator=(StoreOf other) noexcept {
    values_.swap(other.values_);
    Store::operator=(std::move(other));
    return *this;
  }
  ~StoreOf() override = default;

  std::vector<T>& to_read() {
    before_host_read();
    return values_;
  }
  std::vector<T>& to_write() {
    before_host_write();
    return values_;
  }
  /// With no transfer. A result has no storage on the host until it is wanted.
  std::vector<T>& storage() {
    if (!has_host_storage()) values_.resize(extents().count());
    mark_host_storage();
    return values_;
  }
  const std::vector<T>& allocated() const { return values_; }

  void replace(std::vector<T> values, Extents size) {
    values_ = std::move(values);
    assign_from_host(size);
  }
  /// The host's storage has the only values now, however many the program has left in it.
  void assign_from_storage() {
    const Extents size = extents_to_hold(storage().size());
    values_.resize(size.count());
    assign_from_host(size);
  }

 private:
  void* host_elements() override {
    if (is_host_current()) check_host_count(values_.size());
    values_.resize(extents().count());
    mark_host_storage();
    return values_.data();
  }

  std::vector<T> values_;
};

}  // namespace skelcl::detail
