#include "compiler/graph/backlog.hpp"

#include <algorithm>

#include "compiler/graph/trace.hpp"
#include "compiler/graph/walk.hpp"
#include "runtime/device/device.hpp"

namespace skel::graph {
namespace {

/// Operations on the longest pending chain.
constexpr int depth_limit = 200;
/// Kernels end at reductions and scans anyway, so a long run of them gains nothing from waiting. Meanwhile
/// other arrays come to rest on its steps, and would compute them all again.
constexpr int depth_of_reduction = 35;
constexpr int depth_of_call = 8;
/// New stored arrays that nothing but pending graphs keep alive.
constexpr int pin_limit = 4;
constexpr int node_limit = 1000;
/// A node too large to store lightly may go this many times over the limits.
constexpr int leeway = 8;
constexpr int saturation = 60000;

thread_local int unflushed_scopes = 0;

int depth_of(const Node& node) { return node.depth.load(std::memory_order_relaxed); }
std::uint32_t unchecked_stores(const Node& node) {
  return store_count.load(std::memory_order_relaxed) - node.pins_from.load(std::memory_order_relaxed);
}
std::uint32_t pins_of(const Node& node) { return depth_of(node) == 0 ? 0 : unchecked_stores(node); }

/// A single view adds nothing, so that the array beneath a stencil's views is flushed rather than the views.
int depth_through(const Node& reader, const Node& operand) {
  if (reader.kind == Kind::Map) return depth_of(operand) + reader.tape->operation_count;
  if (reader.kind == Kind::Call) return std::min(depth_of(operand) + depth_of_call, saturation);
  if (reader.reduced != 0) return std::min(depth_of(operand) + depth_of_reduction, saturation);
  const bool is_first_view = reader.kind == Kind::View && !operand.is_view;
  return std::min(depth_of(operand) + (is_first_view ? 0 : 1), saturation);
}

/// Another pending graph may share the array, as when one input feeds two accumulators.
bool is_pinned(const Walk& walk, const Node& node) {
  return !walk.is_held(node) || std::cmp_less_equal(node.references.load(std::memory_order_relaxed),
                                                    node.readers.load(std::memory_order_relaxed));
}

/// Those that are older than all the work on them do not count. They are the state that a loop started from,
/// and storing one of its many coupled arrays at a time would repeat their shared work for each.
int count_pins(const Walk& walk, const Node& root, std::uint32_t now) {
  // Storing the root frees little if the pinned array is far smaller.
  const auto is_pin = [&](const Node& node) {
    return node.kind == Kind::Stored && is_pinned(walk, node) &&
           element_count(node) >= element_count(root) / 16;
  };
  std::uint32_t age_of_work = 0;
  for (const Node* node : walk.nodes())
    if (std::ranges::any_of(node->operands, is_pin, &Handle::operator*))
      age_of_work = std::max(age_of_work, now - node->born);
  return static_cast<int>(std::ranges::count_if(
      walk.nodes(), [&](const Node* node) { return is_pin(*node) && now - node->born < age_of_work; }));
}

/// The node's own figures are upper bounds, so this counts exactly, and corrects them.
bool is_overgrown(Node& root) {
  const std::lock_guard lock(graph_mutex());
  // Never destroyed, because global arrays may be used at exit.
  static Walk& walk = *new Walk;
  walk.start_from(std::array{&root});
  std::int64_t largest_source = 0;
  for (Node* node : walk.nodes()) {
    int depth = 0;
    for (const Handle& operand : node->operands) depth = std::max(depth, depth_through(*node, *operand));
    node->depth.store(depth, std::memory_order_relaxed);
    largest_source = std::max(largest_source, source_size(*node));
  }
  const std::uint32_t now = store_count.load(std::memory_order_relaxed);
  const int pins = count_pins(walk, root, now);
  root.pins_from.store(now - std::min(pins, pin_limit), std::memory_order_relaxed);
  const int factor = is_modest(element_count(root), largest_source) ? 1 : leeway;
  return pins >= factor * pin_limit || depth_of(root) > factor * depth_limit ||
         std::ssize(walk.nodes()) > factor * node_limit;
}

}  // namespace

Unflushed::Unflushed() { ++unflushed_scopes; }
Unflushed::~Unflushed() { --unflushed_scopes; }

bool fits_easily(const Node& node) {
  return std::cmp_less_equal(element_count(node),
                             node.device->pool().limits().total / 8 / size_of(node.type));
}

std::int64_t source_size(const Node& node) {
  const bool is_source = node.kind == Kind::Stored || (node.operands.empty() && fits_easily(node));
  return is_source ? element_count(node) : 0;
}

void attach(Node& reader, Handle handle) {
  Node& operand = *handle;
  const bool may_be_overgrown = depth_of(operand) > depth_limit || pins_of(operand) >= pin_limit;
  if (may_be_overgrown && operand.free_scopes == 0 && unflushed_scopes == 0 && !Trace::active() &&
      is_overgrown(operand))
    flush(operand);
  if (pins_of(operand) > unchecked_stores(reader))
    reader.pins_from.store(operand.pins_from.load(std::memory_order_relaxed), std::memory_order_relaxed);
  reader.depth.store(std::max(depth_of(reader), depth_through(reader, operand)), std::memory_order_relaxed);
  count_reader(operand, 1);
  reader.free_scopes |= operand.free_scopes;
  reader.operands.push_back(std::move(handle));
}

}  // namespace skel::graph
