// From the user's buffers to a function's arrays, and back.

#include <fmt/format.h>

#include <algorithm>

#include "runtime/api/single_device.hpp"
#include "runtime/buffers/storage.hpp"
#include "runtime/exports/function.hpp"
#include "runtime/support/error_kinds.hpp"
#include "skel/runtime/tensor.hpp"

namespace skel::runtime::exports {
namespace {

using detail::TensorIn;
using detail::TensorOut;

void check_input(const TensorIn& given, const Interface::Array& wanted) {
  const auto shape = [&] { return fmt::format("{{{}}}", fmt::join(given.shape, ", ")); };
  if (given.type != wanted.type)
    throw ArgumentError(
        fmt::format("{} must have type {}, not {}", wanted.name, name_of(wanted.type), name_of(given.type)));
  if (given.shape.size() != wanted.rank)
    throw ShapeError(
        fmt::format("{} must have rank {}, but its shape is {}", wanted.name, wanted.rank, shape()));
  if (bytes_of(given.type, given.shape) != given.part->bytes)
    throw ShapeError(fmt::format("{} has the shape {}, but its buffer has {} elements", wanted.name, shape(),
                                 given.part->bytes / size_of(given.type)));
}

void check_lists(const Interface& interface, std::span<const TensorIn> inputs,
                 std::span<const TensorOut> outputs) {
  const auto fits = [](const TensorOut& given, const Interface::Array& wanted) {
    return given.type == wanted.type && given.shape.size() == wanted.rank;
  };
  if (inputs.size() != interface.parameters.size() || !std::ranges::equal(outputs, interface.results, fits))
    throw ArgumentError("its header does not match its object; run skelc again, and rebuild");
  for (std::size_t k = 0; k < inputs.size(); ++k) check_input(inputs[k], interface.parameters[k]);
}

/// That of the inputs. Those of rank 0 that are on the host may go with any, and single values decide
/// nothing.
Device& device_for(const Interface& interface, std::span<const TensorIn> inputs) {
  std::optional<std::size_t> leader;
  Device* device = nullptr;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const Storage* storage = inputs[k].part->storage.get();
    if (!storage) continue;
    if (inputs[k].shape.empty() && storage->home().has_host_memory()) {
      if (!device && storage->traits().ownership != Ownership::single_value) device = &storage->home();
    } else if (!leader) {
      leader = k;
      device = &storage->home();
    } else if (device != &storage->home()) {
      throw DeviceError(fmt::format("{} is on {}, but {} is on {}", interface.parameters[*leader].name,
                                    device->name(), interface.parameters[k].name, storage->home().name()));
    }
  }
  return device ? *device : api::single_device(current_device());
}

/// Memory on the device that starts with the part's bytes.
Buffer memory_of(const detail::BufferPart& part, Device& device, Function& function, std::size_t parameter) {
  if (part.bytes == 0) return {};
  Storage& storage = *part.storage;
  storage.claims().wait(range_of(part), Use::Read);
  Buffer memory = storage.acquire_home(range_of(part), Use::Read);
  if (&storage.home() != &device)
    return function.scalar(device, parameter, memory.host_bytes().subspan(part.offset, part.bytes));
  const NativeMemory start = memory.native() + part.offset;
  // Kernels for CUDA take buffers to be aligned as the pool's are.
  const bool is_aligned =
      device.target().backend != Backend::Cuda || static_cast<std::uintptr_t>(start) % buffer_alignment == 0;
  if (is_aligned && part.offset == 0) return memory;
  if (is_aligned && has_addresses(device)) return Buffer::wrap(start, part.bytes);
  Buffer own = device.allocate(part.bytes);
  device.copy(own, memory, {.length = part.bytes, .from = {part.offset}});
  return own;
}

void run(Function& function, std::span<const TensorIn> inputs, std::span<TensorOut> outputs) {
  check_lists(function.interface(), inputs, outputs);
  Device& device = device_for(function.interface(), inputs);
  std::vector<DeviceArray> arrays;
  arrays.reserve(inputs.size());
  for (const auto& [part, type, shape] : inputs)
    arrays.push_back({type, {shape.begin(), shape.end()}, memory_of(*part, device, function, arrays.size())});

  for (auto output = outputs.begin(); DeviceArray & result : function.call(device, std::move(arrays))) {
    const std::size_t bytes = bytes_of(result.type, result.extents);
    std::ranges::copy(result.extents, output->shape.begin());
    output++->part = {
        .storage = std::make_shared<Storage>(device, std::move(result.buffer), bytes, Storage::Traits{}),
        .bytes = bytes};
  }
}

}  // namespace
}  // namespace skel::runtime::exports

void skel::detail::run_export(skel_export& linked, std::span<const TensorIn> inputs,
                              std::span<TensorOut> outputs) {
  auto& function = runtime::exports::Function::of(linked);
  try {
    runtime::exports::run(function, inputs, outputs);
  } catch (const Error& error) {
    runtime::error_kinds[runtime::kind_of(error)].raise(function.interface().name + ": " + error.what());
  }
}
