#include "compiler/jit/selection.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/graph/backlog.hpp"
#include "compiler/split/residence.hpp"

namespace skel::jit {
namespace {

using graph::Kind;
using graph::Node;

/// An array far larger than its sources may be all pairs, read a few times and best never stored. After this
/// many repeats it is rather the state of a loop.
constexpr int patience = 4;

/// Whether it is dear, and if a float sum, might differ when computed again in another kernel.
bool is_always_kept(const Node& node) {
  return (node.kind == Kind::Reduce && !node.is_serial) || node.kind == Kind::Scan ||
         node.kind == Kind::Sort || node.kind == Kind::Scatter;
}

/// Other nodes cost no more to compute again than to read.
bool does_work(const Node& node) {
  return !node.operands.empty() && node.kind != Kind::View && node.kind != Kind::Reshape &&
         node.free_scopes == 0;
}

bool is_worth_keeping(const Node& node, int repeats, Purpose purpose, std::int64_t largest_source) {
  // Once stored, spoiled elements are known by their bits, which in a narrow type good ones often share.
  const bool would_blur_faults = node.is_fallible && size_of(node.type) < 4;
  if (purpose == Purpose::Retry) return false;
  if (!does_work(node) || (purpose != Purpose::Flush && (repeats == 0 || would_blur_faults))) return false;
  return graph::is_modest(element_count(node), largest_source) || (repeats >= patience && fits_easily(node));
}

}  // namespace

std::int64_t Selection::look_up_from_inputs() {
  std::int64_t largest_source = 0;
  meets_node_in_flight_ = false;
  states_.clear();
  for (const Node* node : nodes()) {
    meets_node_in_flight_ |= node->in_flight;
    largest_source = std::max(largest_source, source_size(*node));
    std::uint8_t repeats = node->kind == Kind::Stored ? 0 : node->times_computed;
    // A held operand is stored on its own account.
    for (const Handle& operand : node->operands)
      if (const State& state = states_[operand->position]; !state.is_held)
        repeats = std::max(repeats, state.repeats);
    const bool is_held = walk_.is_held(*node);
    states_.push_back({.is_held = is_held, .survives = is_held, .repeats = repeats});
  }
  return largest_source;
}

void Selection::choose(std::span<Node* const> roots, Purpose purpose) {
  walk_.start_from(roots);
  const std::int64_t largest_source = look_up_from_inputs();
  for (const Node* root : roots) states_[root->position].is_root = true;

  outputs_.clear();
  has_foreign_output_ = false;
  for (Node* node : nodes() | std::views::reverse) {
    const State& state = states_[node->position];
    if (!state.survives || node->kind == Kind::Stored) continue;
    bool is_kept = is_always_kept(*node) || is_worth_keeping(*node, state.repeats, purpose, largest_source);
    const bool is_wanted = state.is_root && purpose != Purpose::Lend;
    if (is_kept || is_wanted) outputs_.push_back(node);
    if (is_wanted && !is_kept) {
      has_foreign_output_ = purpose == Purpose::CopyOut && !node->is_fallible;
      is_kept = !has_foreign_output_;
    }
    if (is_kept) continue;
    for (const Handle& operand : node->operands) states_[operand->position].survives = true;
  }
  std::ranges::reverse(outputs_);
}

bool Selection::must_stream() const {
  if (outputs_.empty() || !split::can_stream(*outputs_.front()->device)) return false;
  std::size_t output_bytes = 0;
  std::size_t reusable_bytes = 0;
  for (const Node* output : kept_outputs()) output_bytes += split::bytes_of(*output);
  for (const Node* node : nodes()) {
    if (node->is_on_host) return true;
    if (!survives(*node) && !node->buffer.is_wrapped()) reusable_bytes += node->buffer.size();
  }
  return output_bytes > reusable_bytes &&
         !split::has_room(*outputs_.front()->device, output_bytes - reusable_bytes);
}

void Selection::commit() const {
  for (Node* node : nodes())
    if (does_work(*node) && node->times_computed < patience) ++node->times_computed;
  for (Node* node : kept_outputs()) node->in_flight = true;
}

void for_each_device(std::span<Node* const> roots, const std::function<void(std::span<Node* const>)>& visit) {
  if (roots.empty()) return;
  const auto is_beside_first = [device = roots.front()->device](const Node* root) {
    return root->device == device;
  };
  if (std::ranges::all_of(roots, is_beside_first)) return visit(roots);
  std::vector<Node*> sorted(roots.begin(), roots.end());
  const auto others = std::ranges::stable_partition(sorted, is_beside_first);
  visit({sorted.begin(), others.begin()});
  for_each_device(others, visit);
}

}  // namespace skel::jit
