#pragma once

#include <utility>

namespace skel::graph {
struct Node;
}

namespace skel::detail {

void retain(graph::Node* node) noexcept;
void release(graph::Node* node) noexcept;

/// A counted reference to a node of the recorded graph.
class Handle {
 public:
  Handle() = default;
  Handle(const Handle& other) : node_(other.node_) {
    if (node_) retain(node_);
  }
  Handle(Handle&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Handle() {
    if (node_) release(node_);
  }

  /// Takes over a reference that the caller already counted.
  static Handle adopt(graph::Node* node) { return Handle(node); }
  /// Gives up the reference without releasing it.
  graph::Node* detach() { return std::exchange(node_, nullptr); }

  graph::Node* get() const { return node_; }
  graph::Node& operator*() const { return *node_; }
  graph::Node* operator->() const { return node_; }
  explicit operator bool() const { return node_ != nullptr; }

 private:
  explicit Handle(graph::Node* node) : node_(node) {}

  graph::Node* node_ = nullptr;
};

}  // namespace skel::detail
