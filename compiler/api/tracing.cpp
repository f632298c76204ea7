#include "compiler/api/tracing.hpp"

#include <atomic>

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "compiler/api/view.hpp"
#include "runtime/api/device_access.hpp"

namespace skel::detail {
namespace {

using Level = Tracing::Level;

thread_local Level* innermost = nullptr;

const Level& current_level(const char* operation) {
  if (innermost == nullptr)
    api::fail<Error>(
        operation,
        "this works only inside the function of a skeleton, such as map or generate; to bring a Val "
        "out, return it");
  return *innermost;
}

Level* open_level(const char* operation, const Shape& shape, runtime::Device& device, bool is_loop) {
  static std::atomic<std::uint64_t> opened = 0;
  const Origin origin{opened.fetch_add(1, std::memory_order_relaxed)};
  return innermost = new Level{operation, shape, &device, is_loop, origin, innermost};
}

Shape checked_shape(const char* operation, const Shape& shape) {
  api::checked_bytes(operation, shape, ScalarType::Bool);
  return shape;
}

}  // namespace

Tracing::Tracing(const char* operation, const Shape& shape, Device device)
    : level_(open_level(operation, checked_shape(operation, shape), api::runtime_device(device), false)) {}

Tracing::Tracing(const char* operation, std::span<const Handle> inputs)
    : level_(open_level(operation, api::common_shape(operation, inputs), *inputs.front()->device, false)) {}

Tracing::Tracing(const char* operation)
    : level_(open_level(operation, current_level(operation).shape, *current_level(operation).device, true)) {}

Tracing::~Tracing() {
  innermost = level_->outer;
  delete level_;
}

Handle Tracing::position(int axis) const {
  api::checked_bytes(level_->operation, level_->shape, ScalarType::I64);
  return api::positions(ScalarType::I64, level_->shape, axis, *level_->device).handle();
}

Handle Tracing::result(const Handle& value) const {
  api::checked_bytes(level_->operation, level_->shape, value->type);
  return api::broadcast(level_->operation, value, level_->shape);
}

Handle Tracing::variable(ScalarType type, int number) const {
  if (!level_->scope) level_->scope.emplace();
  return level_->scope->variable(type, number, *level_->device);
}

Origin untyped::current_origin(const char* operation) { return current_level(operation).origin; }

Device untyped::tracing_device(const char* operation) {
  return api::public_device(*current_level(operation).device);
}

void untyped::check_reach(const char* operation, Origin origin) {
  const Level* function = nullptr;
  for (const Level* level = innermost; level != nullptr; level = level->outer) {
    if (level->origin == origin && function == nullptr) return;
    if (level->origin == origin)
      api::fail<Error>(
          operation,
          "the function of {} uses a Val of the enclosing {}; skeletons do not nest, so use for_loop "
          "and at",
          function->operation, level->operation);
    if (!level->is_loop && function == nullptr) function = level;
  }
  api::fail<Error>(operation,
                   "this Val has outlived the function or loop body that made it; return it from there, as a "
                   "result or as part of the loop's state");
}

void untyped::check_capture(const char* operation, const Shape& shape, Device device) {
  const Level& level = current_level(operation);
  if (shape.rank() != 0)
    api::fail<ShapeError>(operation,
                          "one value is needed, but this array has shape {}; read an element with at(x, "
                          "i...), or pass the array to the skeleton",
                          to_string(shape));
  api::check_same_device(operation, *level.device, api::runtime_device(device));
}

}  // namespace skel::detail
