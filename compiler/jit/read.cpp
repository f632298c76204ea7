#include "compiler/jit/read.hpp"

#include <memory>
#include <mutex>

#include "compiler/jit/evaluate.hpp"
#include "compiler/split/host.hpp"
#include "runtime/buffers/gate.hpp"
#include "runtime/cpu/host_copy.hpp"
#include "runtime/device/device.hpp"

namespace skel::jit {
namespace {

using graph::Node;

[[noreturn]] void throw_spoiled() {
  throw IndexError(
      "this array depends on an index that was out of range, in take, at, a scatter, bincount or "
      "segment_sum; keep indices from data within [0, extent), or guard them with select or at_or");
}

/// Waits for a stored node's status, and drops it if it is good, so that later plans need not follow it.
void check_status(Node& node, const runtime::Buffer& status) {
  if (status.size() == 0) return;
  graph::Spoiled extent{};
  node.device->read(status, std::as_writable_bytes(std::span(&extent, 1)));
  if (extent != graph::Spoiled::Nothing) throw_spoiled();
  const std::lock_guard lock(graph::graph_mutex());
  node.status = {};
}

void check_status(Node& node, const split::Parts& parts) {
  if (!parts.is_fallible) return;
  if (split::is_spoiled(*node.device->group(), parts.nodes)) throw_spoiled();
  split::SharedParts good =
      std::make_shared<const split::Parts>(split::Parts{parts.partition, parts.nodes, false, parts.serial});
  const std::lock_guard lock(graph::graph_mutex());
  node.parts = std::move(good);
  node.has_fallible_parts = false;
}

}  // namespace

runtime::Buffer memory_of(Node& root) {
  split::Memory memory = unchecked_memory_of(root);
  check_status(root, memory.status);
  return std::move(memory.values);
}

runtime::Buffer buffer_of(Node& root) {
  runtime::Buffer memory = memory_of(root);
  if (!root.is_on_host) return memory;
  runtime::Buffer copy = root.device->allocate(memory.size());
  root.device->write(copy, memory.host_bytes());
  return copy;
}

void copy_out(Node& root, std::span<std::byte> destination) {
  forbid_in_trace();
  runtime::before_write(destination);
  runtime::Device& device = *root.device;
  if (device.group()) {
    const split::SharedParts parts = parts_of(root);
    check_status(root, *parts);
    return split::download(root, *parts, destination);
  }
  // A single element is as cheap to keep as to compute again.
  const bool may_go_straight = device.target().backend == runtime::Backend::Cpu && element_count(root) > 1;
  if (may_go_straight && compute_into(root, runtime::Buffer::wrap(destination))) return device.synchronize();
  const runtime::Buffer memory = memory_of(root);
  if (root.is_on_host)
    runtime::copy_rows(destination, memory.host_bytes(), {destination.size()});
  else
    device.read(memory, destination);
}

}  // namespace skel::jit
