#include "compiler/skelcl/record.hpp"

#include "compiler/api/call.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/functions.hpp"
#include "runtime/api/device_access.hpp"

namespace skelcl::detail {
namespace {

namespace api = skel::api;

/// The nodes for each kind of operand.
struct Nodes {
  Planes operator()(const operand::Value& value) const {
    return constant_planes(*value.type, value.bytes.data(), site.place);
  }
  Planes operator()(const operand::Elements& elements) const {
    return planes_of(elements.packed, *elements.type);
  }
  Planes operator()(const operand::Words& words) const { return words.planes; }

  Planes operator()(const operand::Position& position) const {
    const Handle line = skel::graph::iota(ScalarType::U64, position.first, {points[position.axis]},
                                          api::runtime_device(site.place));
    return {api::with_unit_axes(line, position.axis, points.rank() - 1 - position.axis)};
  }

  Planes operator()(const operand::Memory& memory) const {
    if (const auto* array = std::get_if<Handle>(&memory.source)) return {*array};
    Store& container = *std::get<Store*>(memory.source);
    if (const std::optional<std::size_t> position = position_of(*site.device, container))
      return {container.on_devices().parts_with_halos()[*position]};
    return {container.on_devices().whole_on(*site.device)};
  }

  /// No callee takes local memory.
  Planes operator()(const Local& /*memory*/) const { return {}; }

  const Site& site;
  const skel::Shape& points;
};

}  // namespace

const frontend::Function& compile(const Wrapper& wrapper) {
  return skel::jit::compile_function({.text = wrapper.source()}, wrapper.name());
}

Planes record(const Wrapper& wrapper, const frontend::Function& compiled, const skel::Shape& points) {
  const UserFunction& function = wrapper.function();
  if (const auto* obstacle = std::get_if<frontend::Obstacle>(&compiled.callee))
    function.fail<skel::CompileError>("this skeleton cannot take the function, since {}", obstacle->reason);
  std::vector<Handle> arguments;
  for (const Operand& operand : wrapper.operands())
    for (Handle& node : std::visit(Nodes{wrapper.site(), points}, operand))
      arguments.push_back(std::move(node));
  const char* operation = function.signature().skeleton;
  Planes results = api::call(operation, *callee_of(compiled), std::move(arguments),
                             api::runtime_device(wrapper.site().place));
  for (Handle& plane : results) plane = api::broadcast(operation, plane, points);
  return results;
}

}  // namespace skelcl::detail
