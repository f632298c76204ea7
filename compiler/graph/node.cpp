#include "compiler/graph/node.hpp"

#include <pthread.h>

#include "compiler/graph/borrowed.hpp"

namespace skel::graph {
namespace {

/// A thread's dead nodes. It has no destructor, so global arrays can still be released after `Reaper` ran.
struct FreeList {
  Node* head = nullptr;
  int room = 1024;
};
thread_local FreeList free_list;

struct Reaper {
  ~Reaper() {
    while (free_list.head) delete std::exchange(free_list.head, free_list.head->next);
    free_list.room = 0;
  }
};

Node* take_node() {
  FreeList& list = free_list;
  if (!list.head) return new Node();
  ++list.room;
  return std::exchange(list.head, list.head->next);
}

void recycle(Node* node) {
  FreeList& list = free_list;
  if (list.room == 0) {
    delete node;
    return;
  }
  if (!list.head) {
    thread_local const Reaper reaper;
  }
  --list.room;
  node->next = std::exchange(list.head, node);
}

void note_birth(Node& node) {
  node.born = node.kind == Kind::Stored ? store_count.fetch_add(1, std::memory_order_relaxed) + 1
                                        : store_count.load(std::memory_order_relaxed);
  node.pins_from.store(node.born, std::memory_order_relaxed);
}

bool drop_reference(Node& node) {
  // The last owner needs no locked instruction.
  return node.references.load(std::memory_order_acquire) == 1 ||
         node.references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

/// Frees a chain of any length without recursion.
void destroy(Node* first) {
  first->next = nullptr;
  for (Node* dead = first; dead;) {
    Node* node = std::exchange(dead, dead->next);
    for (Handle& handle : node->operands) {
      Node* operand = handle.detach();
      count_reader(*operand, -1);
      if (drop_reference(*operand)) operand->next = std::exchange(dead, operand);
    }
    if (node->is_borrowed) forget_borrowed(*node);
    if (node->kind == Kind::Stored) {
      node->buffer = node->status = {};
      node->parts = nullptr;
    }
    node->operands.clear();
    node->scalars.clear();
    node->axes.clear();
    recycle(node);
  }
}

}  // namespace

Handle make_node(Kind kind, ScalarType type, const Shape& shape, runtime::Device& device) {
  const Math math = current_math();
  Node* node = take_node();
  node->references.store(1, std::memory_order_relaxed);
  node->kind = kind;
  node->type = type;
  node->math = math;
  node->border = Border::None;
  node->reducer = Reducer::Sum;
  node->reduced = 0;
  node->axis = 0;
  node->component = 0;
  node->scope = 0;
  node->free_scopes = 0;
  node->is_serial = false;
  node->is_sequential = false;
  node->is_borrowed = false;
  node->is_view = kind == Kind::View;
  node->position_limit = 0;
  node->times_computed = 0;
  node->readers.store(0, std::memory_order_relaxed);
  node->in_flight = false;
  node->has_fallible_parts = false;
  node->is_on_host = false;
  node->depth.store(0, std::memory_order_relaxed);
  note_birth(*node);
  node->device = &device;
  node->shape = shape;
  return Handle::adopt(node);
}

std::int64_t element_count(const Node& node) {
  // Unsigned, because the extents before a zero may have any product.
  std::uint64_t count = 1;
  for (const Extent extent : node.shape) count *= extent.hint();
  return static_cast<std::int64_t>(count);
}

std::mutex& graph_mutex() {
  static std::mutex& mutex = []() -> std::mutex& {
    // A child of `fork` must not inherit the lock from a thread that it lacks.
    constexpr auto lock = [] {
      graph_mutex().lock();
      borrowers_mutex().lock();
    };
    constexpr auto unlock = [] {
      borrowers_mutex().unlock();
      graph_mutex().unlock();
    };
    pthread_atfork(lock, unlock, unlock);
    return *new std::mutex;
  }();
  return mutex;
}

void store(Node& node, runtime::Buffer buffer, runtime::Buffer status) {
  node.kind = Kind::Stored;
  node.buffer = std::move(buffer);
  node.status = std::move(status);
  node.depth.store(0, std::memory_order_relaxed);
  note_birth(node);
  for (const Handle& operand : node.operands) count_reader(*operand, -1);
  node.operands.clear();
}

}  // namespace skel::graph

namespace skel::detail {

void retain(graph::Node* node) noexcept { node->references.fetch_add(1, std::memory_order_relaxed); }

void release(graph::Node* node) noexcept {
  if (graph::drop_reference(*node)) graph::destroy(node);
}

}  // namespace skel::detail
