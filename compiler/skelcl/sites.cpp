#include "compiler/skelcl/sites.hpp"

#include <algorithm>

#include "compiler/graph/node.hpp"
#include "compiler/skelcl/hardware.hpp"
#include "skel/create.hpp"
#include "skel/views.hpp"

namespace skelcl::detail {
namespace {

namespace untyped = skel::detail::untyped;
using skel::detail::Argument;

Handle flat(const Handle& x) { return untyped::reshape(Argument(x), {-1}); }

/// The output's own values, with the result in place of the first of them.
DeviceData laid_over(Store& output, const DeviceData& result) {
  output.set_layout(result.layout());
  const Handle old = output.on_devices().whole();
  const Handle rest =
      untyped::slice_along("SkelCL", Argument(flat(old)), 0, skel::range(result.shape().size(), skel::last));
  return {result.layout(),
          untyped::reshape(Argument(untyped::concat({flat(result.whole()), rest}, 0)), old->shape)};
}

}  // namespace

bool suits_groups(const UserFunction& function, std::span<const Extra> extras) {
  const auto is_value = [](const Extra& extra) { return std::holds_alternative<ValueArgument>(extra); };
  return function.compiled().effects == frontend::Effects() && function.signature().result != nullptr &&
         !function.mentions("skelcl_get_device_id") && std::ranges::all_of(extras, is_value);
}

std::optional<Site> group_site(const Store& input) {
  const Layout& layout = *input.layout();
  if (layout.devices.size() == 1 || layout.kind == Layout::Kind::Copy || input.extents().count() == 0)
    return std::nullopt;
  return Site{.device = nullptr, .place = device_of(layout.devices), .rows = input.extents().rows};
}

std::optional<DeviceData> on_each_device(const UserFunction& function, const Store& input,
                                         std::size_t columns,
                                         const std::function<Handle(const Site&)>& work) {
  const SharedLayout& layout = input.layout();
  const ElementType* result = function.signature().result;
  const std::vector<std::size_t> shares = layout->rows_of_parts(input.extents().rows);
  std::vector<const Device*> running;
  for (std::size_t position = 0; position < shares.size(); ++position)
    if (shares[position] != 0) running.push_back(layout->devices[position].get());
  std::vector<Handle> parts;
  std::size_t first_row = 0;
  for (const std::size_t rows : shares) {
    const Device& device = *layout->devices[parts.size()];
    const Site site{&device, device_of(device), parts.size(), first_row, rows, running};
    if (rows * columns != 0)
      parts.push_back(work(site));
    else if (result != nullptr)
      parts.push_back(untyped::full("SkelCL", shape_of(*result, input.rank(), {rows, columns}),
                                    word_type(*result), skel::detail::Bits{0}, site.place));
    else
      parts.emplace_back();
    if (layout->kind != Layout::Kind::Copy) first_row += rows;
  }
  if (result == nullptr) return std::nullopt;
  return DeviceData(layout, std::move(parts));
}

void default_to_block(Store& container) {
  if (container.layout()->kind == Layout::Kind::None) container.set_layout(Layout::block(globalDeviceList));
}

std::optional<std::size_t> position_of(const Device& device, const Layout& layout) {
  for (std::size_t position = 0; position < layout.devices.size(); ++position)
    if (*layout.devices[position] == device) return position;
  return std::nullopt;
}

std::optional<std::size_t> position_of(const Device& device, const Store& container) {
  const Layout& layout = *container.layout();
  return layout.count_on(device, container.extents()) != 0 ? position_of(device, layout) : std::nullopt;
}

SharedLayout without_combine(const SharedLayout& layout) {
  return layout->combine ? Layout::copy(layout->devices) : layout;
}

void prepare_extras(const Extras& extras) {
  for (const Extra& extra : extras) {
    const auto* container = std::get_if<ContainerArgument>(&extra);
    if (container == nullptr) continue;
    Store& store = *container->store;
    if (store.layout()->kind == Layout::Kind::None) store.set_layout(Layout::copy(globalDeviceList));
    store.on_devices().drop_halos();
  }
}

void deliver(std::optional<DeviceData> result, Store* output, Surplus surplus, const Extras& extras) {
  for (const Extra& extra : extras)
    if (const auto* container = std::get_if<ContainerArgument>(&extra); container && container->is_out)
      container->store->mark_devices_newest();
  if (!result) return;
  Store& store = *output;
  const bool is_larger =
      shape_of(store.type(), store.rank(), store.extents()).size() > result->shape().size();
  store.assign(surplus == Surplus::Kept && is_larger ? laid_over(store, *result) : std::move(*result));
}

}  // namespace skelcl::detail
