#pragma once

#include <functional>
#include <optional>
#include <span>

#include "compiler/skelcl/device_data.hpp"
#include "compiler/skelcl/user_function.hpp"
#include "skel/device.hpp"

// Where a skeleton's call is recorded, and where its result goes.
namespace skelcl::detail {

/// One device and its rows of the input, or all of them as a group.
struct Site {
  /// Null for a group.
  const Device* device;
  skel::Device place;
  /// Among the devices of the input's layout.
  std::size_t position;
  std::size_t first_row;
  std::size_t rows;
  /// All devices that run the call, each on its own rows.
  std::span<const Device* const> running;
};

/// Whether the call gives the same wherever an element lies, so that a group may place it.
bool suits_groups(const UserFunction& function, std::span<const Extra> extras);

/// The group of the input's devices, if its rows are shared out among several.
std::optional<Site> group_site(const Store& input);

/// Gives each device of the input's layout that has rows to `work`, which gives that device's rows of the
/// result. Those have `columns` elements. If the function has no result, neither has this.
std::optional<DeviceData> on_each_device(const UserFunction& function, const Store& input,
                                         std::size_t columns, const std::function<Handle(const Site&)>& work);

/// Gives a container that has no layout Block on all devices.
void default_to_block(Store& container);
/// The device's place in a layout, or nothing.
std::optional<std::size_t> position_of(const Device& device, const Layout& layout);
/// The same, but nothing if the device has none of the container's elements.
std::optional<std::size_t> position_of(const Device& device, const Store& container);

/// For a result whose copies are all the same.
SharedLayout without_combine(const SharedLayout& layout);

/// Gives containers among the arguments their default layout and fresh halos, before a call.
void prepare_extras(const Extras& extras);

/// What becomes of an output that is larger than the result.
enum class Surplus : bool { Dropped, Kept };

/// Ends a call: the output takes the result, and arguments in `out` count as modified on the devices.
void deliver(std::optional<DeviceData> result, Store* output, Surplus surplus, const Extras& extras);

}  // namespace skelcl::detail
