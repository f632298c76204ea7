#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <typeinfo>
#include <vector>

#include "devices.h"

namespace skelcl::detail {

enum class Padding { NEUTRAL, NEAREST };

/// The shares of a Block distribution's devices. Only their proportions matter, and none means equal ones.
class Significances {
 public:
  Significances() = default;
  Significances(std::initializer_list<float> shares) : shares_(shares) {}

  const std::vector<float>& shares() const { return shares_; }

 private:
  std::vector<float> shares_;
};

/// A container's size. A vector has one column.
struct Extents {
  std::size_t rows = 0;
  std::size_t columns = 0;

  std::size_t count() const { return rows * columns; }
};

/// A count of elements for each device of a distribution, in its order.
class Sizes {
 public:
  Sizes() = default;
  /// Throws if a count does not fit 32 bits.
  Sizes(DeviceList devices, const std::vector<std::size_t>& counts);

  std::size_t size() const { return counts_.size(); }
  const std::uint32_t& operator[](std::size_t position) const { return counts_.at(position); }
  /// Zero for a device that has no part.
  std::uint32_t on(const Device& device) const;

 private:
  DeviceList devices_;
  std::vector<std::uint32_t> counts_;
};

struct Layout;
/// Never null.
using SharedLayout = std::shared_ptr<const Layout>;

/// A distribution, whatever its container.
struct Layout {
  enum class Kind { None, Single, Block, Copy, Overlap };
  /// Replaces each of `count` elements of `into` by what the user's function makes of that of `from` and it.
  using Combine = std::function<void(const void* from, void* into, std::size_t count)>;

  /// All but the first throw if there is no device, or the shares do not suit the devices.
  static SharedLayout none();
  static SharedLayout single(const std::shared_ptr<Device>& device);
  static SharedLayout block(const DeviceList& devices, const Significances& shares = {});
  static SharedLayout copy(const DeviceList& devices, const std::type_info* element = nullptr,
                           Combine combine = {});
  static SharedLayout overlap(const DeviceList& devices, unsigned radius, Padding padding,
                              const std::type_info* element = nullptr, std::vector<std::byte> neutral = {});

  /// The layout for elements of that type: without the combine function or neutral element of another.
  static SharedLayout suited(const SharedLayout& layout, const std::type_info& element);

  /// The rows that each device has, with no halo.
  std::vector<std::size_t> rows_of_parts(std::size_t rows) const;
  /// The elements that each device has, with its halo.
  std::vector<std::size_t> counts(Extents extents) const;
  std::size_t count_on(const Device& device, Extents extents) const;

  /// By kind, devices and shares.
  bool operator==(const Layout& other) const;
  /// Whether each device has the same rows, halos aside.
  bool has_parts_of(const Layout& other) const;

  Kind kind = Kind::None;
  DeviceList devices;
  /// They add up to 1. There are none if they are equal.
  std::vector<double> shares;
  unsigned radius = 0;
  Padding padding = Padding::NEAREST;
  /// The type of `neutral` and of what `combine` takes, or null if there is neither.
  const std::type_info* element = nullptr;
  /// None means zeros.
  std::vector<std::byte> neutral;
  Combine combine;
};

}  // namespace skelcl::detail
