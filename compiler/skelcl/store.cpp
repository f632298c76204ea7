#include "SkelCL/layer/store.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "SkelCL/layer/matrix.h"
#include "compiler/skelcl/device_data.hpp"
#include "compiler/skelcl/hardware.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/device.hpp"
#include "skel/error.hpp"

namespace skelcl::detail {

struct Store::DeviceSide {
  /// Present exactly when the devices are current.
  std::optional<DeviceData> values;
  /// It returns to the pools just before an upload needs it.
  std::vector<skel::runtime::Buffer> reserved;
};

Store::Store(const ElementType& type, int rank)
    : type_(&type), rank_(rank), extents_{0, rank == 1 ? 1U : 0U}, layout_(Layout::none()) {}

Store::Store(const Store& other)
    : type_(other.type_),
      rank_(other.rank_),
      extents_(other.extents_),
      layout_(other.layout_),
      newest_(other.newest_),
      has_host_storage_(other.is_host_current()) {
  if (are_devices_current()) devices_ = std::make_unique<DeviceSide>(DeviceSide{other.devices_->values});
}

Store::Store(Store&& other) noexcept : Store(other.type(), other.rank()) { *this = std::move(other); }

Store& Store::operator=(const Store& other) { return *this = Store(other); }

Store& Store::operator=(Store&& other) noexcept {
  extents_ = std::exchange(other.extents_, {0, rank_ == 1 ? 1U : 0U});
  layout_ = std::exchange(other.layout_, Layout::none());
  newest_ = std::exchange(other.newest_, Newest::Host);
  has_host_storage_ = std::exchange(other.has_host_storage_, true);
  devices_ = std::move(other.devices_);
  return *this;
}

Store::~Store() = default;

void Store::set_layout(const SharedLayout& wanted) {
  SharedLayout layout = Layout::suited(wanted, *type_->identity);
  if (!layout->combine) combine_copies();
  if (!layout->has_parts_of(*layout_) &&
      (is_host_current() || layout_->combine || layout->kind == Layout::Kind::None)) {
    before_host_write();
    devices_.reset();
  }
  if (are_devices_current()) devices_->values->set_layout(layout);
  layout_ = std::move(layout);
}

void Store::download() {
  const std::span values(static_cast<std::byte*>(host_elements()), extents_.count() * type_->size);
  devices_->values->read(values, extents_.count());
  newest_ = Newest::Both;
  // No device has the combined values.
  if (layout_->combine) leave_devices();
}

void Store::leave_devices() {
  before_host_read();
  assign_from_host(extents_);
}

void Store::assign_from_host(Extents extents) {
  if (extents.rows != extents_.rows || extents.columns != extents_.columns)
    devices_.reset();
  else if (devices_)
    devices_->values.reset();
  extents_ = extents;
  newest_ = Newest::Host;
  has_host_storage_ = true;
}

void Store::check_host_count(std::size_t count) const {
  if (count != extents_.count())
    throw skel::ArgumentError(
        fmt::format("skelcl: hostBuffer() was resized from {} elements to {}; call dataOnHostModified()",
                    extents_.count(), count));
}

Extents Store::extents_to_hold(std::size_t count) const {
  if (count == extents_.count()) return extents_;
  return {size_to_hold(count, extents_.columns).rowCount(), extents_.columns};
}

void Store::mark_devices_newest() {
  if (layout_->kind == Layout::Kind::None) return;
  on_devices();
  newest_ = Newest::Devices;
}

void Store::require_layout(const char* purpose) const {
  if (layout_->kind == Layout::Kind::None)
    throw skel::ArgumentError(
        fmt::format("skelcl: a {} needs a distribution {}", rank_ == 1 ? "vector" : "matrix", purpose));
}

DeviceData& Store::on_devices() {
  if (are_devices_current()) return *devices_->values;
  require_layout("to go to devices");
  devices_ = std::make_unique<DeviceSide>();
  const std::span values(static_cast<const std::byte*>(host_elements()), extents_.count() * type_->size);
  devices_->values.emplace(layout_, word_type(*type_), shape_of(*type_, rank_, extents_), values);
  newest_ = Newest::Both;
  return *devices_->values;
}

void Store::assign(DeviceData result) {
  const skel::Shape& shape = result.shape();
  const Extents extents{static_cast<std::size_t>(shape[0].hint()),
                        rank_ == 1 ? 1 : static_cast<std::size_t>(shape[1].hint())};
  result.set_layout(Layout::suited(result.layout(), *type_->identity));
  devices_ = std::make_unique<DeviceSide>(DeviceSide{std::move(result)});
  if (extents.count() != extents_.count()) has_host_storage_ = false;
  extents_ = extents;
  layout_ = devices_->values->layout();
  newest_ = Newest::Devices;
}

void Store::reserve_on_devices(bool is_afresh) {
  require_layout("to have buffers on devices");
  if (devices_ && !is_afresh) return;
  before_host_write();
  devices_.reset();
  auto fresh = std::make_unique<DeviceSide>();
  for (const std::size_t rows : layout_->rows_of_parts(extents_.rows)) {
    const skel::Device device = device_of(*layout_->devices[fresh->reserved.size()]);
    fresh->reserved.push_back(
        skel::api::runtime_device(device).allocate(rows * extents_.columns * type_->size));
  }
  devices_ = std::move(fresh);
}

DeviceBuffer Store::part_on(const Device& device) const {
  const std::size_t count = devices_ ? layout_->count_on(device, extents_) : 0;
  return count != 0 ? DeviceBuffer(count, type_->size) : DeviceBuffer();
}

}  // namespace skelcl::detail
