#include "skel/strided.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <ranges>

#include "compiler/api/checks.hpp"
#include "compiler/api/layouts.hpp"
#include "compiler/api/region_views.hpp"
#include "compiler/api/transfer.hpp"
#include "compiler/jit/evaluate.hpp"
#include "compiler/jit/read.hpp"
#include "runtime/api/single_device.hpp"
#include "runtime/buffers/gate.hpp"
#include "runtime/buffers/storage.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "runtime/interop/dlpack.hpp"
#include "runtime/interop/owners.hpp"
#include "runtime/interop/strided_copy.hpp"
#include "runtime/support/error_kinds.hpp"
#include "skel/create.hpp"
#include "skel/dlpack.hpp"

namespace skel::detail::untyped {
namespace {

using runtime::CallersStream;
using runtime::Region;

/// The runtime's errors do not know the user's operation.
template <class Make>
Region checked_region(std::string_view operation, const Make& make) {
  try {
    return make();
  } catch (const Error& error) {
    runtime::error_kinds[runtime::kind_of(error)].raise(fmt::format("{}: {}", operation, error.what()));
    throw;
  }
}

/// `host` stands for memory that names no device.
Region region_of(std::string_view operation, ScalarType type, const Strided<void>& memory,
                 runtime::Device& host) {
  return checked_region(operation, [&] {
    Region region{.device = memory.device ? &api::runtime_device(*memory.device) : &host,
                  .type = type,
                  .memory = memory.data.as<runtime::NativeMemory>(),
                  .byte_offset = static_cast<std::int64_t>(memory.byte_offset),
                  .extents = {memory.shape.begin(), memory.shape.end()},
                  .strides = {memory.strides.begin(), memory.strides.end()}};
    if (region.device->group())
      throw DeviceError(fmt::format("memory is on one device, but {} is a group", region.device->name()));
    if (memory.stream && !memory.device)
      throw ArgumentError("it has a stream but no device, so it would be taken for the host's memory");
    if (memory.data.is_pointer() && !has_addresses(*region.device))
      throw ArgumentError(
          fmt::format("its data is a pointer, but {} takes a cl_mem; for the host's memory, name no device",
                      region.device->name()));
    if (region.strides.empty()) region.strides = runtime::row_major_strides(region.extents);
    check(region);
    return region;
  });
}

Handle rest_on(const Region& region, const CallersStream& stream, std::shared_ptr<void> owner) {
  runtime::take_over_from(stream, *region.device);
  return api::array_on(region, runtime::outlast_queued_work(*region.device, std::move(owner)));
}

/// Axes that interleave without meeting are refused too.
void check_distinct(const Region& region) {
  const std::vector<int> axes = region.axes_by_stride();
  std::int64_t reach = 0;
  for (const int axis : axes | std::views::reverse) {
    const std::int64_t stride = std::abs(region.strides[axis]);
    if (stride <= reach)
      api::fail<ArgumentError>("copy_to",
                               "with shape {{{}}} and strides {{{}}}, the axes overlap or interleave",
                               fmt::join(region.extents, ", "), fmt::join(region.strides, ", "));
    reach += (region.extents[axis] - 1) * stride;
  }
}

Handle moved_to(runtime::Device& device, const Handle& x) {
  return to(Argument(x), api::public_device(device));
}

/// `x` is in the order of the memory, which has no gaps.
void write_compact(const Handle& x, runtime::Device& device, const runtime::Footprint& footprint) {
  const runtime::Buffer memory = runtime::Buffer::wrap(footprint.start, footprint.bytes);
  if (device.has_host_memory()) return jit::copy_out(*x, memory.host_bytes());
  const Handle there = moved_to(device, x);
  const std::size_t offset = footprint.lowest * size_of(x->type);
  if (offset == 0 && jit::compute_into(*there, memory)) return;
  device.copy(memory, jit::buffer_of(*there), {.length = footprint.bytes - offset, .to = {offset}});
}

void write_between_gaps(const Handle& x, const Region& region) {
  if (!region.device->has_host_memory())
    return copy_elements(region, compact_region(region, jit::buffer_of(*moved_to(*region.device, x))));
  api::read_on_host("copy_to", *x, [&](std::span<const std::byte> bytes) {
    copy_elements(region, compact_region(region, runtime::Buffer::wrap(bytes)));
  });
}

struct Lent {
  Region region;
  std::shared_ptr<void> owner;
};

Lent lend_region(std::string_view operation, const Argument& x, const CallersStream& stream) {
  api::checked_bytes(operation, x->shape, x->type);
  runtime::Device& device = api::single_device(api::public_device(*x->device));
  const auto [region, buffer] = api::locate(moved_to(device, x.handle()));
  return {region, runtime::lend_out(device, buffer, stream)};
}

}  // namespace

Handle borrow(ScalarType type, const Strided<void>& memory) {
  runtime::Device& home = memory.device ? api::runtime_device(*memory.device) : api::runtime_device();
  const Region region =
      region_of("borrow", type, memory, home.has_host_memory() ? home : runtime::cpu_device());
  return moved_to(home, rest_on(region, memory.stream, memory.owner));
}

void copy_to(const Argument& x, const Strided<void>& destination) {
  const Region region = region_of("copy_to", x->type, destination, runtime::cpu_device());
  if (x->shape != destination.shape)
    api::fail<ShapeError>("copy_to", "the array has shape {}, but the memory has {}",
                          skel::to_string(x->shape), skel::to_string(destination.shape));
  if (region.is_empty()) return;
  check_distinct(region);

  runtime::Device& device = *region.device;
  const runtime::Footprint footprint = footprint_of(region);
  runtime::take_over_from(destination.stream, device);
  const std::size_t untouched = has_addresses(device) ? footprint.lowest * size_of(x->type) : 0;
  runtime::before_write(device, footprint.start + untouched, footprint.bytes - untouched);
  if (const std::optional<Handle> ordered = api::in_memory_order(x.handle(), region))
    write_compact(*ordered, device, footprint);
  else
    write_between_gaps(x.handle(), region);
  runtime::hand_over_to(destination.stream, device);
  runtime::outlast_queued_work(device, destination.owner);
}

Strided<void> lend(const Argument& x, std::optional<NativeHandle> stream) {
  auto [region, owner] = lend_region("lend", x, stream);
  const std::size_t folded = has_addresses(*region.device) ? std::exchange(region.byte_offset, 0) : 0;
  return {.data = NativeHandle(static_cast<std::uintptr_t>(region.memory + folded)),
          .shape = x->shape,
          .strides = {region.strides.begin(), region.strides.end()},
          .byte_offset = static_cast<std::size_t>(region.byte_offset),
          .device = api::public_device(*region.device),
          .stream = stream,
          .owner = std::move(owner)};
}

Handle from_dlpack(ScalarType type, const DLTensor& tensor, std::optional<NativeHandle> stream,
                   std::shared_ptr<void> owner) {
  const Region region = checked_region("from_dlpack", [&] { return runtime::region_of(tensor); });
  if (region.type != type)
    api::fail<ArgumentError>("from_dlpack", "the tensor holds {}, not {}", api::cpp_name(region.type),
                             api::cpp_name(type));
  return rest_on(region, stream, std::move(owner));
}

DLManagedTensor* to_dlpack(const Argument& x, std::optional<NativeHandle> stream) {
  auto [region, owner] = lend_region("to_dlpack", x, stream);
  return runtime::to_dlpack(std::move(region), std::move(owner));
}

}  // namespace skel::detail::untyped
