#include "compiler/api/checks.hpp"
#include "compiler/graph/borrowed.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/read.hpp"
#include "runtime/api/single_device.hpp"
#include "runtime/buffers/gate.hpp"
#include "runtime/buffers/storage.hpp"
#include "runtime/device/device.hpp"
#include "skel/create.hpp"
#include "skel/runtime/arrays.hpp"

namespace skel::detail::untyped {
namespace {

[[maybe_unused]] const bool has_gate = (runtime::set_write_gate(graph::detach_borrowers), true);

runtime::Buffer copy_of(runtime::Device& device, const runtime::Buffer& memory) {
  runtime::Buffer copy = device.allocate(memory.size());
  device.copy(copy, memory, {.length = memory.size()});
  return copy;
}

/// An array of that shape on the start of the storage's memory.
Handle rest_on(runtime::Storage& storage, ScalarType type, const Shape& shape) {
  storage.claims().wait(storage.all(), runtime::Use::Read);
  runtime::Device& device = storage.home();
  const runtime::Buffer memory = storage.lend();
  if (!memory.is_wrapped()) {
    Handle node = graph::stored(type, shape, device, memory);
    graph::note_borrowed(*node);
    return node;
  }
  // Kernels for CUDA take buffers to be aligned as the pool's are.
  const bool is_misaligned = device.target().backend == runtime::Backend::Cuda &&
                             static_cast<std::uintptr_t>(memory.native()) % runtime::buffer_alignment != 0;
  // The other two kinds are meant to be written where skel cannot see it.
  if (is_misaligned || storage.is_registered() || storage.traits().is_shared)
    return graph::stored(type, shape, device, copy_of(device, memory));
  // With a reference of its own, the gate can tell when the array's readers have left the memory.
  return graph::stored(type, shape, device,
                       runtime::Buffer::wrap(memory.native(), memory.size(), storage.traits().owner));
}

}  // namespace

Handle to_array(ScalarType type, const BufferPart& part, const Shape* shape) {
  const std::size_t unit = size_of(type);
  const Shape flat{part.bytes / unit};
  if (shape == nullptr) shape = &flat;
  if (api::checked_bytes("to_array", *shape, type) != part.bytes)
    api::fail<ShapeError>("to_array", "shape {} has {} elements, but the buffer has {}",
                          skel::to_string(*shape), shape->size().hint(), part.bytes / unit);
  if (part.bytes == 0)
    return graph::stored(type, *shape, part.storage ? part.storage->home() : api::runtime_device(), {});

  runtime::Storage& storage = *part.storage;
  if (runtime::range_of(part) == storage.all()) return rest_on(storage, type, *shape);
  const Handle whole = rest_on(storage, type, {storage.all().size() / unit});
  const graph::AxisMap along{.axis = 0, .offset = part.offset / unit};
  return graph::reshape(graph::view(whole, flat, {&along, 1}), *shape);
}

BufferPart to_buffer(const Argument& x) {
  const std::size_t bytes = api::checked_bytes("to_buffer", x->shape, x->type);
  runtime::Device& device = api::single_device(api::public_device(*x->device));
  runtime::Buffer memory;
  if (bytes != 0) memory = jit::buffer_of(*to(x, api::public_device(device)));
  // Borrowed memory is the user's, and not for a kernel to write.
  if (memory.is_wrapped()) memory = copy_of(device, memory);
  return {.storage = std::make_shared<runtime::Storage>(device, std::move(memory), bytes,
                                                        runtime::Storage::Traits{.is_lent = true}),
          .bytes = bytes};
}

}  // namespace skel::detail::untyped
