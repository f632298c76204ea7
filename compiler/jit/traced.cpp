#include "compiler/jit/traced.hpp"

#include "compiler/graph/record.hpp"
#include "compiler/graph/walk.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/error.hpp"

namespace skel::jit {
namespace {

using graph::Kind;
using graph::Node;
using graph::Reducer;

/// The JIT records no empty arrays, and drops axes of extent 1. It also refuses a negative extent at once.
void pin_extents(const Node& node, graph::Fit fit) {
  for (const Extent extent : node.shape) {
    const bool is_as_assumed = fit == graph::Fit::General ? extent >= 0
                               : extent.hint() == 1       ? extent == 1
                                                          : extent > 1;
    if (!is_as_assumed) throw ShapeError("an exact trace cannot have an empty array");
  }
}

bool depends_on_order(const Node& node) {
  if (node.kind != Kind::Reduce && node.kind != Kind::Scan) return false;
  return is_float(working_type(node.type)) &&
         (node.reducer == Reducer::Sum || node.reducer == Reducer::Prod || node.reducer == Reducer::Custom);
}

}  // namespace

void trace(Traced& traced, const TracedFunction& function, std::span<const TracedInput> inputs,
           const graph::Line& line) {
  graph::Trace trace(traced.derivation, traced.fit, traced.is_for_gpu, line);
  std::vector<Handle> stand_ins;
  for (const TracedInput& input : inputs) {
    Shape shape;
    for (const Extent extent : input.example)
      shape.push_back(trace.define_free(traced.example.emplace_back(extent.hint())));
    stand_ins.push_back(graph::stored(input.type, shape, api::runtime_device(), {}));
  }
  traced.outputs = function(stand_ins);

  // With the inputs as the first roots, the plan takes them all, in order.
  std::vector<Node*> roots;
  for (const auto* handles : {&stand_ins, &traced.outputs})
    for (const Handle& handle : *handles) roots.push_back(handle.get());
  const std::lock_guard lock(graph::graph_mutex());
  graph::Walk walk;
  walk.start_from(roots);
  for (std::size_t position = 0; Node * node : walk.nodes()) {
    pin_extents(*node, traced.fit);
    if (depends_on_order(*node)) trace.note_dependence_on_order();
    if (position++ < inputs.size() || node->kind != Kind::Stored) continue;
    if (node->status.size() != 0) throw IndexError("a constant depends on an index that was out of range");
    traced.constants.push_back(graph::share(*node));
  }
  traced.signature.describe(walk.nodes(), std::span(roots).subspan(inputs.size()));
}

}  // namespace skel::jit
