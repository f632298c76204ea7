#include "compiler/graph/borrowed.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include "runtime/device/device.hpp"

namespace skel::graph {
namespace {

/// The nodes that still rest on such memory, by its first address.
struct Borrowers {
  std::mutex mutex;
  std::set<std::pair<std::uintptr_t, Node*>> nodes;
  /// Bounds how far before an address a borrower of it can start.
  std::size_t longest = 0;
};

Borrowers& borrowers() {
  static Borrowers& instance = *new Borrowers;
  return instance;
}

std::uintptr_t address_of(const Node& node) { return static_cast<std::uintptr_t>(node.buffer.native()); }

/// Whether the node rests on the device's memory at `begin` or later. Each device with a driver has addresses
/// of its own, and an OpenCL memory object is only a name.
bool reaches(const Node& node, const runtime::Device& device, std::uintptr_t begin) {
  if (node.device->has_host_memory() ? !device.has_host_memory()
                                     : &node.device->hardware() != &device.hardware())
    return false;
  if (device.target().backend == runtime::Backend::OpenCl) return address_of(node) == begin;
  return address_of(node) + node.buffer.size() > begin;
}

bool has_borrowers() {
  const std::lock_guard lock(borrowers().mutex);
  return !borrowers().nodes.empty();
}

/// Returns the buffers that the nodes had.
std::vector<runtime::Buffer> copy_borrowers(const runtime::Device& device, std::uintptr_t begin,
                                            std::uintptr_t end) {
  const std::lock_guard graph_lock(graph_mutex());
  const std::lock_guard lock(borrowers().mutex);
  auto& [mutex, nodes, longest] = borrowers();
  std::vector<runtime::Buffer> replaced;
  auto entry = nodes.lower_bound({begin - std::min(begin, longest), nullptr});
  while (entry != nodes.end() && entry->first < end) {
    Node& node = *entry->second;
    if (!reaches(node, device, begin)) {
      ++entry;
      continue;
    }
    runtime::Buffer copy = node.device->allocate(node.buffer.size());
    node.device->copy(copy, node.buffer, {.length = copy.size()});
    replaced.push_back(std::exchange(node.buffer, std::move(copy)));
    entry = nodes.erase(entry);
  }
  return replaced;
}

}  // namespace

std::mutex& borrowers_mutex() { return borrowers().mutex; }

void note_borrowed(Node& node) {
  const std::lock_guard lock(borrowers().mutex);
  borrowers().nodes.emplace(address_of(node), &node);
  borrowers().longest = std::max(borrowers().longest, node.buffer.size());
  node.is_borrowed = true;
}

void forget_borrowed(Node& node) {
  const std::lock_guard lock(borrowers().mutex);
  borrowers().nodes.erase({address_of(node), &node});
  if (borrowers().nodes.empty()) borrowers().longest = 0;
}

void detach_borrowers(runtime::Device& device, runtime::NativeMemory memory, std::size_t bytes) {
  if (!has_borrowers()) return;
  const auto begin = static_cast<std::uintptr_t>(memory);
  // Another thread may already be reading the user's memory. That is rare enough to poll for.
  for (const runtime::Buffer& buffer : copy_borrowers(device, begin, begin + bytes))
    while (buffer.is_wrapped() && !buffer.is_unique())
      std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace skel::graph
