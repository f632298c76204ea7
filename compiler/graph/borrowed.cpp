#include "compiler/graph/borrowed.hpp"

#include <functional>
#include <unordered_set>

namespace skel::graph {
namespace {

/// It has its own lock, because nodes die both under the graph's lock and outside it.
struct Borrowers {
  std::mutex mutex;
  std::unordered_set<Node*> nodes;
};

Borrowers& borrowers() {
  static Borrowers& instance = *new Borrowers;
  return instance;
}

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  constexpr std::less before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

}  // namespace

void note_borrowed(Node& node) {
  const std::scoped_lock lock(borrowers().mutex);
  borrowers().nodes.insert(&node);
  node.is_borrowed = true;
}

void forget_borrowed(Node& node) {
  const std::scoped_lock lock(borrowers().mutex);
  borrowers().nodes.erase(&node);
}

void detach_borrowers(std::span<const std::byte> memory) {
  const std::lock_guard graph_lock(graph_mutex());
  const std::lock_guard lock(borrowers().mutex);
  for (Node* node : borrowers().nodes) {
    if (!node->buffer.is_wrapped() || !overlap(node->buffer.host_bytes(), memory)) continue;
    runtime::Buffer copy = node->device->allocate(node->buffer.size());
    node->device->write(copy, node->buffer.host_bytes());
    node->buffer = std::move(copy);
  }
}

}  // namespace skel::graph
