#include "runtime/interop/dlpack.hpp"

#include <fmt/core.h>

#include "runtime/buffers/storage.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "runtime/device/registry.hpp"
#include "skel/shape.hpp"

namespace skel::runtime {
namespace {

/// DLPack has had it since version 0.8.
constexpr std::uint8_t bool_code = 6;

DLDataType dlpack_type(ScalarType type) {
  const std::uint8_t number = type == ScalarType::BF16 ? kDLBfloat
                              : is_complex(type)       ? kDLComplex
                              : is_signed(type)        ? kDLInt
                              : is_unsigned(type)      ? kDLUInt
                                                       : kDLFloat;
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

Device& device_of(DLDevice place) {
  switch (place.device_type) {
    case kDLCPU:
    case kDLCUDAHost: return cpu_device();
    case kDLCUDA: return open_device(fmt::format("cuda:{}", place.device_id));
    case kDLOpenCL: return open_device(fmt::format("opencl:{}", place.device_id));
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

struct Exported {
  Region region;
  std::shared_ptr<void> owner;
  DLManagedTensor managed = {};
};

}  // namespace

Region region_of(const DLTensor& tensor) {
  if (tensor.ndim < 0 || tensor.ndim > max_rank || (tensor.ndim > 0 && !tensor.shape))
    throw ShapeError(
        fmt::format("it has no valid shape of {} axes; skel takes up to {}", tensor.ndim, max_rank));
  const std::span extents(tensor.shape, tensor.ndim);
  Region region{.device = &device_of(tensor.device),
                .type = type_of(tensor.dtype),
                .memory = NativeMemory{reinterpret_cast<std::uintptr_t>(tensor.data)},
                .byte_offset = static_cast<std::int64_t>(tensor.byte_offset),
                .extents = {extents.begin(), extents.end()},
                .strides = tensor.strides ? std::vector(tensor.strides, tensor.strides + tensor.ndim)
                                          : row_major_strides(extents)};
  check(region);
  return region;
}

DLManagedTensor* to_dlpack(Region region, std::shared_ptr<void> owner) {
  // Some consumers take no offset.
  if (has_addresses(*region.device)) region.memory = region.memory + std::exchange(region.byte_offset, 0);
  auto exported = std::make_unique<Exported>(Exported{std::move(region), std::move(owner)});
  Region& own = exported->region;
  exported->managed = {
      .dl_tensor = {.data = reinterpret_cast<void*>(own.memory),
                    .device = dlpack_device(*own.device),
                    .ndim = static_cast<int>(own.extents.size()),
                    .dtype = dlpack_type(own.type),
                    .shape = own.extents.data(),
                    .strides = own.strides.data(),
                    .byte_offset = static_cast<std::uint64_t>(own.byte_offset)},
      .manager_ctx = exported.get(),
      .deleter = [](DLManagedTensor* self) { delete static_cast<Exported*>(self->manager_ctx); }};
  return &exported.release()->managed;
}

}  // namespace skel::runtime
