#include "runtime/exports/dlpack.hpp"

#include <fmt/format.h>

#include "runtime/buffers/storage.hpp"
#include "runtime/exports/function.hpp"
#include "runtime/support/error_kinds.hpp"
#include "skel/runtime/tensor.hpp"
#include "skel/shape.hpp"

namespace skel::runtime::exports {
namespace {

/// DLPack has had it since version 0.8.
constexpr std::uint8_t bool_code = 6;

DLDataType dlpack_type(ScalarType type) {
  const std::uint8_t number = is_float(type) ? kDLFloat : is_signed(type) ? kDLInt : kDLUInt;
  return {.code = type == ScalarType::Bool ? bool_code : number,
          .bits = static_cast<std::uint8_t>(8 * size_of(type)),
          .lanes = 1};
}

ScalarType type_of(DLDataType given) {
  for (std::size_t k = 0; k < detail::scalar_types.size(); ++k)
    if (const DLDataType known = dlpack_type(static_cast<ScalarType>(k));
        known.code == given.code && known.bits == given.bits && given.lanes == 1)
      return static_cast<ScalarType>(k);
  throw ArgumentError(fmt::format("it has a type that skel lacks: code {}, with {} bits and {} lanes",
                                  given.code, given.bits, given.lanes));
}

skel::Device device_of(DLDevice place) {
  switch (place.device_type) {
    case kDLCPU:
    case kDLCUDAHost: return detail::buffers::host_device();
    case kDLCUDA: return fmt::format("cuda:{}", place.device_id);
    case kDLOpenCL: return fmt::format("opencl:{}", place.device_id);
    default:
      throw DeviceError(fmt::format("it is on a device of DLPack's type {}, not on the CPU, CUDA or OpenCL",
                                    static_cast<int>(place.device_type)));
  }
}

DLDevice dlpack_device(const Device& device) {
  if (device.has_host_memory()) return {kDLCPU, 0};
  const std::string& name = device.hardware().name();
  return {device.target().backend == Backend::Cuda ? kDLCUDA : kDLOpenCL,
          std::stoi(name.substr(name.find(':') + 1))};
}

void check_strides(const DLTensor& tensor) {
  std::int64_t stride = 1;
  for (int axis = tensor.ndim; axis-- > 0; stride *= tensor.shape[axis])
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != stride)
      throw ArgumentError(fmt::format("it must be compact and row-major, but its strides are {{{}}}",
                                      fmt::join(std::span(tensor.strides, tensor.ndim), ", ")));
}

detail::TensorIn wrap(const DLTensor* tensor, detail::BufferPart& part) {
  if (!tensor) throw ArgumentError("it is null");
  if (tensor->ndim < 0 || tensor->ndim > max_rank || (tensor->ndim > 0 && !tensor->shape))
    throw ShapeError(fmt::format("it has no valid shape of {} axes", tensor->ndim));
  const detail::TensorIn input{&part, type_of(tensor->dtype), std::span(tensor->shape, tensor->ndim)};
  const std::size_t bytes = bytes_of(input.type, input.shape);
  if (bytes != 0 && !tensor->data) throw ArgumentError("it has no data");
  if (bytes != 0 && tensor->strides) check_strides(*tensor);
  part = detail::buffers::wrap(device_of(tensor->device), tensor->data, 1,
                               bytes != 0 ? tensor->byte_offset + bytes : 0, nullptr);
  if (bytes != 0) part = detail::buffers::slice(part, 1, tensor->byte_offset, part.bytes);
  return input;
}

struct Result {
  DLManagedTensor managed;
  detail::BufferPart part;
  std::array<std::int64_t, max_rank> shape;
};

DLManagedTensor* hand_over(std::unique_ptr<Result> result, detail::TensorOut& output) {
  result->part = std::move(output.part);
  result->managed = {
      .dl_tensor = {.data = detail::buffers::native(result->part).as<void*>(),
                    .device = dlpack_device(result->part.storage->home()),
                    .ndim = static_cast<int>(output.shape.size()),
                    .dtype = dlpack_type(output.type),
                    .shape = result->shape.data()},
      .manager_ctx = result.get(),
      .deleter = [](DLManagedTensor* self) { delete static_cast<Result*>(self->manager_ctx); }};
  return &result.release()->managed;
}

void call(skel_export& linked, const DLTensor* const* tensors,
          std::span<DLManagedTensor** const> destinations) {
  const Interface& interface = Function::of(linked).interface();
  std::vector<detail::BufferPart> parts(interface.parameters.size());
  std::vector<detail::TensorIn> inputs;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    try {
      inputs.push_back(wrap(tensors[k], parts[k]));
    } catch (const Error& error) {
      error_kinds[kind_of(error)].raise(
          fmt::format("{}: {}: {}", interface.name, interface.parameters[k].name, error.what()));
    }
  }
  std::vector<std::unique_ptr<Result>> results;
  std::vector<detail::TensorOut> outputs;
  for (const Interface::Array& wanted : interface.results) {
    if (!destinations[results.size()])
      throw ArgumentError(fmt::format("{}: the place for result {} is null", interface.name, results.size()));
    results.push_back(std::make_unique<Result>());
    outputs.push_back({{}, wanted.type, std::span(results.back()->shape).first(wanted.rank)});
  }

  detail::run_export(linked, inputs, outputs);
  outputs.front().part.storage->home().synchronize();
  for (std::size_t k = 0; k < results.size(); ++k)
    *destinations[k] = hand_over(std::move(results[k]), outputs[k]);
}

}  // namespace
}  // namespace skel::runtime::exports

skel_status skel_call_with_dlpack(skel_export* function, const DLTensor* const* inputs,
                                  DLManagedTensor** const* results, std::size_t result_count) noexcept {
  thread_local std::string message;
  const std::span destinations(results, result_count);
  for (DLManagedTensor** destination : destinations)
    if (destination) *destination = nullptr;
  try {
    skel::runtime::exports::call(*function, inputs, destinations);
    return {SKEL_OK, ""};
  } catch (const std::exception& error) {
    message = error.what();
    return {static_cast<skel_code>(SKEL_ERROR + skel::runtime::kind_of(error)), message.c_str()};
  }
}
