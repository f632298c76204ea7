#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "distributions.h"
#include "store.h"

// What vectors and matrices share.
namespace skelcl::detail {

template <class Iterator>
using IfIterator = std::void_t<typename std::iterator_traits<Iterator>::iterator_category>;

/// Throws `std::out_of_range`.
void check_index(const char* axis, std::size_t index, std::size_t extent);

/// The part that index containers have too.
template <template <class> class C, class T, class OwnStore>
class Distributed {
 public:
  Distribution<C<T>>& distribution() const {
    if (!face_ || face_->layout() != store_.layout()) face_ = distribution_of<C<T>>(store_.layout());
    return *face_;
  }
  template <class U>
  void setDistribution(const Distribution<C<U>>& wanted) const {
    store_.set_layout(wanted.layout());
  }
  template <class AnyDistribution>
  void setDistribution(const std::unique_ptr<AnyDistribution>& wanted) const {
    setDistribution(*wanted);
  }
  Sizes sizes() const { return {store_.layout()->devices, store_.layout()->counts(store_.extents())}; }

  /// For the library.
  OwnStore& store() const { return store_; }

 protected:
  Distributed(OwnStore own, const Distribution<C<T>>& wanted) : store_(std::move(own)) {
    setDistribution(wanted);
  }
  Distributed(const Distributed& other) : store_(other.store_) {}
  Distributed(Distributed&& other) noexcept : store_(std::move(other.store_)) {}
  Distributed& operator=(const Distributed& other) {
    store_ = other.store_;
    return *this;
  }
  Distributed& operator=(Distributed&& other) noexcept {
    store_ = std::move(other.store_);
    return *this;
  }
  ~Distributed() = default;

 private:
  mutable OwnStore store_;
  mutable std::unique_ptr<Distribution<C<T>>> face_;
};

/// Values in row-major order. Any access brings them to the host, and one that is not const makes the devices
/// stale.
template <template <class> class C, class T>
class Container : public Distributed<C, T, StoreOf<T>> {
 public:
  using host_buffer_type = std::vector<T>;
  using value_type = T;
  using pointer = T*;
  using const_pointer = const T*;
  using reference = T&;
  using const_reference = const T&;
  using iterator = typename host_buffer_type::iterator;
  using const_iterator = typename host_buffer_type::const_iterator;
  using difference_type = typename host_buffer_type::difference_type;
  using allocator_type = typename host_buffer_type::allocator_type;

  iterator begin() { return values().begin(); }
  const_iterator begin() const { return values().begin(); }
  iterator end() { return values().end(); }
  const_iterator end() const { return values().end(); }
  reference front() { return values().front(); }
  const_reference front() const { return values().front(); }
  reference back() { return values().back(); }
  const_reference back() const { return values().back(); }

  bool empty() const { return count() == 0; }
  std::size_t max_size() const { return this->store().allocated().max_size(); }
  std::size_t capacity() const { return std::max(this->store().allocated().capacity(), count()); }
  void reserve(std::size_t room) { hostBuffer().reserve(room); }

  void copyDataToHost() const { this->store().before_host_read(); }
  void copyDataToDevices() const { startUpload().wait(); }
  Event startDownload() const {
    copyDataToHost();
    return {};
  }
  Event startUpload() const {
    if (!empty()) this->store().on_devices();
    return Event(this->store().layout()->devices);
  }
  void createDeviceBuffers() const { this->store().reserve_on_devices(false); }
  void forceCreateDeviceBuffers() const { this->store().reserve_on_devices(true); }
  void dataOnHostModified() const { this->store().assign_from_storage(); }
  void dataOnDeviceModified() const { this->store().mark_devices_newest(); }
  bool hostIsUpToDate() const { return this->store().is_host_current(); }
  bool devicesAreUpToDate() const { return this->store().are_devices_current(); }
  host_buffer_type& hostBuffer() const { return this->store().storage(); }
  /// Const, so that `auto&` binds it.
  const DeviceBuffer deviceBuffer(const Device& where) const { return this->store().part_on(where); }

 protected:
  Container(int rank, const Distribution<C<T>>& wanted)
      : Distributed<C, T, StoreOf<T>>(StoreOf<T>(rank), wanted) {}

  std::size_t count() const { return this->store().extents().count(); }
  host_buffer_type& values() { return this->store().to_write(); }
  const host_buffer_type& values() const { return this->store().to_read(); }
};

}  // namespace skelcl::detail
