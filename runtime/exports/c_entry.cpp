#include "runtime/exports/c_entry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/buffers/storage.hpp"
#include "runtime/exports/function.hpp"
#include "runtime/interop/dlpack.hpp"
#include "runtime/interop/owners.hpp"
#include "runtime/interop/strided_copy.hpp"
#include "runtime/support/error_kinds.hpp"
#include "skel/runtime/tensor.hpp"

namespace skel::runtime::exports {
namespace {

std::vector<Region> regions_of(const Interface& interface, const DLTensor* const* tensors) {
  std::vector<Region> regions;
  for (const Interface::Array& parameter : interface.parameters) {
    try {
      const DLTensor* tensor = tensors[regions.size()];
      if (!tensor) throw ArgumentError("it is null");
      regions.push_back(region_of(*tensor));
    } catch (const Error& error) {
      error_kinds[kind_of(error)].raise(
          fmt::format("{}: {}: {}", interface.name, parameter.name, error.what()));
    }
  }
  return regions;
}

/// Plans are made for row-major inputs. Packing any other costs less than a plan that serves all strides.
detail::BufferPart in_row_major_order(const Region& region) {
  Device& device = *region.device;
  const std::size_t bytes = bytes_of(region.type, region.extents);
  const auto part_of = [&](Buffer memory, std::size_t offset, Ownership ownership) {
    return detail::BufferPart{std::make_shared<Storage>(device, std::move(memory), offset + bytes,
                                                        Storage::Traits{.ownership = ownership}),
                              offset, bytes};
  };
  if (region.is_row_major()) {
    const std::size_t offset = bytes != 0 ? region.byte_offset : 0;
    return part_of(Buffer::wrap(region.memory, offset + bytes), offset, Ownership::wrapped);
  }
  Buffer packed = device.allocate(bytes);
  copy_elements(compact_region(region, packed), region);
  return part_of(std::move(packed), 0, Ownership::owned);
}

void call(skel_export& linked, const DLTensor* const* tensors,
          std::span<DLManagedTensor** const> destinations, const CallersStream& stream) {
  const Interface& interface = Function::of(linked).interface();
  const std::vector<Region> given = regions_of(interface, tensors);
  std::vector<Region> results(interface.results.size());
  std::vector<detail::TensorOut> outputs;
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (!destinations[k])
      throw ArgumentError(fmt::format("{}: the place for result {} is null", interface.name, k));
    results[k].extents.resize(interface.results[k].rank);
    outputs.push_back({{}, interface.results[k].type, results[k].extents});
  }

  const auto is_on_host = [](const Region& input) { return input.device->has_host_memory(); };
  if (const auto first = std::ranges::find_if_not(given, is_on_host); first != given.end())
    take_over_from(stream, *first->device);
  std::vector<detail::BufferPart> parts(given.size());
  std::vector<detail::TensorIn> inputs;
  for (std::size_t k = 0; k < given.size(); ++k) {
    parts[k] = in_row_major_order(given[k]);
    inputs.push_back({&parts[k], given[k].type, given[k].extents});
  }
  detail::run_export(linked, inputs, outputs);

  for (std::size_t k = 0; k < results.size(); ++k) {
    Storage& storage = *outputs[k].part.storage;
    const Buffer memory = storage.acquire_home(storage.all(), Use::Read);
    results[k].device = &storage.home();
    results[k].type = outputs[k].type;
    *destinations[k] =
        to_dlpack(compact_region(results[k], memory), lend_out(storage.home(), memory, stream));
  }
}

skel_status call_from_c(skel_export& linked, const DLTensor* const* inputs,
                        std::span<DLManagedTensor** const> destinations,
                        const CallersStream& stream) noexcept {
  thread_local std::string message;
  for (DLManagedTensor** destination : destinations)
    if (destination) *destination = nullptr;
  try {
    call(linked, inputs, destinations, stream);
    return {SKEL_OK, ""};
  } catch (const std::exception& error) {
    for (DLManagedTensor** destination : destinations)
      if (DLManagedTensor* made = destination ? std::exchange(*destination, nullptr) : nullptr)
        made->deleter(made);
    message = error.what();
    return {static_cast<skel_code>(SKEL_ERROR + kind_of(error)), message.c_str()};
  }
}

}  // namespace
}  // namespace skel::runtime::exports

skel_status skel_call_with_dlpack(skel_export* function, const DLTensor* const* inputs,
                                  DLManagedTensor** const* results, std::size_t result_count) noexcept {
  return skel::runtime::exports::call_from_c(*function, inputs, {results, result_count}, std::nullopt);
}

skel_status skel_call_on_stream(skel_export* function, const DLTensor* const* inputs,
                                DLManagedTensor** const* results, std::size_t result_count,
                                void* stream) noexcept {
  return skel::runtime::exports::call_from_c(*function, inputs, {results, result_count},
                                             skel::NativeHandle(stream));
}
