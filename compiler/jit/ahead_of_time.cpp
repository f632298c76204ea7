#include "compiler/jit/ahead_of_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/codegen/codegen.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/graph/trace.hpp"
#include "compiler/graph/walk.hpp"
#include "compiler/jit/assemble.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "compiler/jit/stage.hpp"
#include "runtime/device/registry.hpp"

namespace skel::jit {
namespace {

using detail::ExtentOp;
using graph::Trace;

Expr apply(ExtentOp op, Expr a, Expr b) {
  switch (op) {
    case ExtentOp::Add: return a + b;
    case ExtentOp::Sub: return a - b;
    case ExtentOp::Mul: return a * b;
    case ExtentOp::Div: return a / b;
    case ExtentOp::Mod: return a % b;
    case ExtentOp::Min: return min(a, b);
    case ExtentOp::Max: return max(a, b);
    case ExtentOp::Equal: return equal(a, b);
    case ExtentOp::Less: break;
  }
  return less(a, b);
}

/// A trace's extents as expressions, with the inputs' extents for parameters.
class Symbols {
 public:
  Symbols(const Trace& trace, symbolic::Algebra& algebra) {
    for (const Trace::Definition& definition : trace.definitions()) {
      if (const auto* derived = std::get_if<Trace::Derived>(&definition))
        values_.push_back(apply(derived->op, (*this)(derived->a), (*this)(derived->b)));
      else
        values_.push_back(algebra.parameter(parameter_count_++, std::get<Trace::Free>(definition).example));
    }
  }

  Expr operator()(Extent extent) const {
    return extent.is_symbolic() ? values_[index_of(extent.symbol()) - 1] : extent.hint();
  }
  std::int64_t parameter_count() const { return parameter_count_; }

 private:
  std::vector<Expr> values_;
  std::int64_t parameter_count_ = 0;
};

Handle make_input(Trace& trace, const TracedInput& input) {
  Shape shape;
  for (const Extent extent : input.example)
    shape.push_back(trace.define(extent.hint(), Trace::Free{extent.hint()}));
  return graph::stored(input.type, shape, runtime::default_device(), {});
}

graph::Signature describe(std::span<const Handle> inputs, std::span<const Handle> outputs) {
  // With the inputs as the first roots, the plan takes them all, in order.
  std::vector<graph::Node*> roots;
  for (const std::span<const Handle> handles : {inputs, outputs})
    std::ranges::transform(handles, std::back_inserter(roots), &Handle::get);
  const std::lock_guard lock(graph::graph_mutex());
  graph::Walk walk;
  walk.start_from(roots);
  if (std::ranges::count(walk.nodes(), graph::Kind::Stored, &graph::Node::kind) != std::ssize(inputs))
    throw Error("a function that is compiled ahead of time uses a stored array; pass it as an input");
  graph::Signature signature;
  signature.describe(walk.nodes(), std::span(roots).subspan(inputs.size()));
  return signature;
}

runtime::Plan compile(std::string_view name, const Trace& trace, const graph::Signature& signature,
                      const runtime::Target& target) {
  symbolic::Algebra algebra;
  const Symbols symbols(trace, algebra);
  std::vector<Expr> arguments(signature.parameters.size());
  std::ranges::transform(signature.parameters, arguments.begin(), std::cref(symbols));
  std::set<Expr> assumed;
  for (const Extent extent : trace.pinned()) assumed.insert(equal(symbols(extent), extent.hint()));
  assumed.erase(1);
  const std::vector<Expr> conditions(assumed.begin(), assumed.end());

  Scheduled scheduled =
      run_pipeline(signature.words, arguments, algebra, {target, symbolic::Knowledge::None});
  for (int number = 0; schedule::Schedule & placed : scheduled.schedules)
    for (schedule::Launch& launch : placed.launches)
      launch.function.name = fmt::format("{}_{}", name, number++);
  dump_on_request(scheduled, target);
  runtime::Plan plan =
      assemble(scheduled, target.backend, symbols.parameter_count(), conditions,
               [&](const ir::Function& function) { return codegen::compile(function, target); });
  for (std::size_t i = 0; i < conditions.size(); ++i)
    plan.guards[i].text =
        fmt::format("it needs {}, where p0, p1 and so on are those extents", to_string(conditions[i]));
  return plan;
}

}  // namespace

runtime::Plan compile_general_plan(std::string_view name, const TracedFunction& function,
                                   std::span<const TracedInput> inputs, const runtime::Target& target) {
  Trace trace;
  std::vector<Handle> handles;
  handles.reserve(inputs.size());
  for (const TracedInput& input : inputs) handles.push_back(make_input(trace, input));
  const graph::Signature signature = describe(handles, function(handles));
  runtime::Plan plan;
  on_compiler_thread([&] { plan = compile(name, trace, signature, target); });
  return plan;
}

}  // namespace skel::jit
