#include "compiler/graph/borrowed.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include "runtime/device/device.hpp"

namespace skel::graph {
namespace {

/// The nodes that still rest on the user's memory, by its first address.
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

/// Returns the buffers that the nodes had.
std::vector<runtime::Buffer> copy_borrowers(std::uintptr_t begin, std::uintptr_t end) {
  const std::lock_guard graph_lock(graph_mutex());
  const std::lock_guard lock(borrowers().mutex);
  auto& [mutex, nodes, longest] = borrowers();
  std::vector<runtime::Buffer> replaced;
  auto entry = nodes.lower_bound({begin - std::min(begin, longest), nullptr});
  while (entry != nodes.end() && entry->first < end) {
    Node& node = *entry->second;
    if (entry->first + node.buffer.size() <= begin) {
      ++entry;
      continue;
    }
    runtime::Buffer copy = node.device->allocate(node.buffer.size());
    node.device->write(copy, node.buffer.host_bytes());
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

void detach_borrowers(std::span<const std::byte> memory) {
  const auto begin = reinterpret_cast<std::uintptr_t>(memory.data());
  // Another thread may already be reading the memory. That is rare enough to poll for.
  for (const runtime::Buffer& buffer : copy_borrowers(begin, begin + memory.size()))
    while (!buffer.is_unique()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace skel::graph
