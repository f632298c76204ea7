#include "SkelCL/layer/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "compiler/skelcl/hardware.hpp"
#include "skel/error.hpp"

namespace skelcl::detail {
namespace {

SharedLayout share(Layout layout) {
  if (layout.devices.empty())
    throw skel::DeviceError("skelcl: a distribution needs a device; call skelcl::init first");
  for (const auto& device : layout.devices)
    if (std::ranges::count(layout.devices, device_of(*device),
                           [](const auto& other) { return device_of(*other); }) > 1)
      throw skel::ArgumentError(
          fmt::format("skelcl: a distribution has {} twice", device_of(*device).name()));
  return std::make_shared<const Layout>(std::move(layout));
}

/// The number as it was written, so that 0.7f of 10 rows is 7 of them.
double as_written(float number) {
  const std::string text = fmt::format("{}", number);
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::vector<double> proportions(const std::vector<float>& given, std::size_t devices) {
  if (given.empty()) return {};
  if (given.size() != devices)
    throw skel::ArgumentError(
        fmt::format("skelcl: {} significances do not suit {} devices", given.size(), devices));
  std::vector<double> shares(devices);
  std::ranges::transform(given, shares.begin(), as_written);
  const double total = std::reduce(shares.begin(), shares.end());
  if (!std::isfinite(total) || total <= 0 || std::ranges::min(shares) < 0)
    throw skel::ArgumentError(
        "skelcl: significances must be finite and not negative, and one must be above zero");
  if (std::ranges::min(shares) == std::ranges::max(shares)) return {};
  for (double& part : shares) part /= total;
  return shares;
}

std::size_t position_of(const Device& device, const DeviceList& devices) {
  return std::ranges::find_if(devices, [&](const auto& other) { return *other == device; }) - devices.begin();
}

}  // namespace

Sizes::Sizes(DeviceList devices, const std::vector<std::size_t>& counts)
    : devices_(std::move(devices)), counts_(counts.begin(), counts.end()) {
  if (!std::ranges::equal(counts, counts_))
    throw skel::ArgumentError("skelcl: sizes cannot count 2^32 elements or more");
}

std::uint32_t Sizes::on(const Device& device) const {
  const std::size_t position = position_of(device, devices_);
  return position < size() ? counts_[position] : 0;
}

SharedLayout Layout::none() {
  static const Layout& nowhere = *new Layout;
  // It has no owner, so copies cost nothing and cannot fail.
  return {SharedLayout(), &nowhere};
}

SharedLayout Layout::single(const std::shared_ptr<Device>& device) {
  return share({.kind = Kind::Single, .devices = {device}});
}

SharedLayout Layout::block(const DeviceList& devices, const Significances& shares) {
  return share(
      {.kind = Kind::Block, .devices = devices, .shares = proportions(shares.shares(), devices.size())});
}

SharedLayout Layout::copy(const DeviceList& devices, const std::type_info* element, Combine combine) {
  return share({.kind = Kind::Copy, .devices = devices, .element = element, .combine = std::move(combine)});
}

SharedLayout Layout::overlap(const DeviceList& devices, unsigned radius, Padding padding,
                             const std::type_info* element, std::vector<std::byte> neutral) {
  return share({.kind = Kind::Overlap,
                .devices = devices,
                .radius = radius,
                .padding = padding,
                .element = element,
                .neutral = std::move(neutral)});
}

SharedLayout Layout::suited(const SharedLayout& layout, const std::type_info& element) {
  if (!layout->element || *layout->element == element) return layout;
  Layout plain = *layout;
  plain.element = nullptr;
  plain.neutral.clear();
  plain.combine = nullptr;
  return share(std::move(plain));
}

std::vector<std::size_t> Layout::rows_of_parts(std::size_t rows) const {
  std::vector<std::size_t> parts(devices.size(), rows);
  if (kind != Kind::Block && kind != Kind::Overlap) return parts;
  constexpr double against_rounding = 1 + 0x1p-48;
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    const std::size_t wanted =
        shares.empty() ? rows / parts.size()
                       : static_cast<std::size_t>(static_cast<double>(rows) * shares[i] * against_rounding);
    parts[i] = std::min(wanted, parts.back());
    parts.back() -= parts[i];
  }
  return parts;
}

std::vector<std::size_t> Layout::counts(Extents extents) const {
  std::vector<std::size_t> parts = rows_of_parts(extents.rows);
  const std::size_t halos = extents.rows != 0 ? std::size_t{2} * radius : 0;
  for (std::size_t& part : parts) part = (part + halos) * extents.columns;
  return parts;
}

std::size_t Layout::count_on(const Device& device, Extents extents) const {
  const std::size_t position = position_of(device, devices);
  return position < devices.size() ? counts(extents)[position] : 0;
}

bool Layout::operator==(const Layout& other) const { return kind == other.kind && has_parts_of(other); }

bool Layout::has_parts_of(const Layout& other) const {
  return devices == other.devices && shares == other.shares &&
         (kind == Kind::Copy) == (other.kind == Kind::Copy);
}

}  // namespace skelcl::detail
