#include "runtime/plan/call.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skel::runtime {
namespace {

std::string shape_text(std::span<const std::int64_t> extents) {
  return fmt::format("{{{}}}", fmt::join(extents, ", "));
}

void check_input(std::size_t position, const DeviceArray& input, const ArraySpec& wanted, Device& device) {
  if (input.type != wanted.type)
    throw Error(fmt::format("input {} has type {}, but the plan takes {}", position, name_of(input.type),
                            name_of(wanted.type)));
  if (input.extents.size() != wanted.extents.size())
    throw ShapeError(fmt::format("input {} has shape {}, but the plan takes rank {}", position,
                                 shape_text(input.extents), wanted.extents.size()));
  const Buffer& buffer = input.buffer;
  if (const std::size_t bytes = bytes_of(input.type, input.extents); buffer.size() < bytes)
    throw ShapeError(fmt::format("input {} has shape {}, which needs {} bytes, but its buffer has {}",
                                 position, shape_text(input.extents), bytes, buffer.size()));
  if (buffer.size() != 0 && !buffer.is_wrapped() && !device.pool().owns(buffer))
    throw DeviceError(fmt::format("input {} is not on {}, where the plan runs", position, device.name()));
}

[[noreturn]] void reject_shapes(std::string_view need, std::span<const DeviceArray> inputs) {
  std::string shapes;
  for (const DeviceArray& input : inputs)
    shapes += (shapes.empty() ? "" : " and ") + shape_text(input.extents);
  throw ShapeError(fmt::format("it cannot take {}: {}", shapes, need));
}

std::vector<std::int64_t> extents_of(const ArraySpec& array, std::span<const std::int64_t> values) {
  std::vector<std::int64_t> extents;
  extents.reserve(array.extents.size());
  for (const ValueId extent : array.extents) extents.push_back(values[index_of(extent)]);
  return extents;
}

/// Evaluates the formulas for these inputs, and checks the guards.
std::vector<std::int64_t> bind_values(const Plan& plan, std::span<const DeviceArray> inputs) {
  std::vector<std::int64_t> values;
  values.reserve(plan.formulas.value_count());
  for (const DeviceArray& input : inputs)
    values.insert(values.end(), input.extents.begin(), input.extents.end());
  if (values.size() != plan.formulas.parameter_count)
    throw Error("the plan cannot be called: it has parameters other than its inputs' extents");
  values.resize(plan.formulas.value_count());
  plan.formulas.evaluate(values);

  for (const Guard& guard : plan.guards)
    if (values[index_of(guard.condition)] == 0) reject_shapes(guard.text, inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    if (const auto wanted = extents_of(plan.inputs[i], values); wanted != inputs[i].extents)
      reject_shapes(fmt::format("input {} must have shape {}", i, shape_text(wanted)), inputs);
  return values;
}

}  // namespace

std::size_t bytes_of(ScalarType type, std::span<const std::int64_t> extents) {
  if (std::ranges::any_of(extents, [](std::int64_t extent) { return extent < 0; }))
    throw ShapeError(fmt::format("the shape {} has a negative extent", shape_text(extents)));
  if (std::ranges::count(extents, 0) != 0) return 0;
  std::int64_t bytes = size_of(type);
  for (const std::int64_t extent : extents)
    if (__builtin_mul_overflow(bytes, extent, &bytes))
      throw ShapeError(fmt::format("the size of the shape {} overflows", shape_text(extents)));
  return static_cast<std::size_t>(bytes);
}

std::vector<DeviceArray> call(const Executable& executable, std::span<const DeviceArray> inputs,
                              std::size_t constant_count) {
  const Plan& plan = executable.plan();
  if (inputs.size() != plan.inputs.size())
    throw Error(fmt::format("the plan takes {} input{}, but got {}", plan.inputs.size(),
                            plan.inputs.size() == 1 ? "" : "s", inputs.size()));
  std::vector<Buffer> slots(plan.slot_count);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check_input(i, inputs[i], plan.inputs[i], executable.device());
    slots[i] = inputs[i].buffer;
  }
  const std::vector<std::int64_t> values = bind_values(plan, inputs.first(inputs.size() - constant_count));

  std::vector<DeviceArray> outputs;
  for (const ArraySpec& output : plan.outputs) {
    outputs.push_back({.type = output.type, .extents = extents_of(output, values)});
    // Formulas wrap, so an overflowing size would otherwise allocate too little.
    bytes_of(output.type, outputs.back().extents);
  }
  executable.run(executable.device(), values, slots, {});
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].buffer = std::move(slots[inputs.size() + i]);
  return outputs;
}

}  // namespace skel::runtime
