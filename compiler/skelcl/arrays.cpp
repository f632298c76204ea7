#include <fmt/core.h>

#include <algorithm>

#include "compiler/graph/node.hpp"
#include "compiler/skelcl/device_data.hpp"
#include "compiler/skelcl/hardware.hpp"
#include "skel/error.hpp"
#include "skel/skelcl.hpp"

namespace skel::detail::untyped {

using skelcl::detail::globalDeviceList;
using skelcl::detail::Layout;

Handle array_of(skelcl::detail::Store& container) {
  if (container.layout()->kind == Layout::Kind::None) container.set_layout(Layout::block(globalDeviceList));
  container.combine_copies();
  return container.on_devices().whole();
}

void assign(skelcl::detail::Store& container, const Argument& x) {
  if (x->shape.rank() != container.rank())
    throw ShapeError(fmt::format("to_skelcl_{}: needs rank {}, but the shape is {}",
                                 container.rank() == 1 ? "vector" : "matrix", container.rank(),
                                 skel::to_string(x->shape)));
  const auto home = std::ranges::find(globalDeviceList, untyped::device_of(&*x),
                                      [](const auto& device) { return skelcl::detail::device_of(*device); });
  const bool is_single = globalDeviceList.size() > 1 && home != globalDeviceList.end();
  container.assign({is_single ? Layout::single(*home) : Layout::block(globalDeviceList), x.handle()});
}

}  // namespace skel::detail::untyped
