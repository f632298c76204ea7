#include "compiler/jit/ahead_of_time.hpp"

#include <set>

#include "compiler/jit/compiler_thread.hpp"
#include "compiler/symbolic/formulas.hpp"

namespace skel::jit {
namespace {

using detail::ExtentOp;
using graph::Derivation;
using runtime::Plan;
using runtime::ValueId;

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
  Symbols(const Traced& traced, symbolic::Algebra& algebra) {
    for (std::int64_t parameter = 0; const auto& definition : traced.derivation.definitions) {
      if (const auto* derived = std::get_if<Derivation::Derived>(&definition)) {
        values_.push_back(apply(derived->op, (*this)(derived->a), (*this)(derived->b)));
      } else {
        values_.push_back(algebra.parameter(parameter, traced.example[parameter]));
        ++parameter;
      }
    }
  }

  Expr operator()(Extent extent) const {
    return extent.is_symbolic() ? values_[index_of(extent.symbol()) - 1] : extent.hint();
  }

 private:
  std::vector<Expr> values_;
};

struct Condition {
  Expr holds;
  std::string text;
};

void for_each_value(Plan& plan, const std::function<void(ValueId&)>& visit) {
  for (auto* arrays : {&plan.inputs, &plan.outputs})
    for (runtime::ArraySpec& array : *arrays)
      for (ValueId& extent : array.extents) visit(extent);
  for (runtime::Step& step : plan.steps) {
    if (auto* allocation = std::get_if<runtime::Allocate>(&step)) visit(allocation->bytes);
    if (auto* launch = std::get_if<runtime::Launch>(&step)) {
      visit(launch->groups);
      for (ValueId& value : launch->values) visit(value);
    }
  }
}

/// Gives the plan new parameters, of which `arguments` make its present ones, and guards before its own.
void rebind(Plan& plan, std::size_t parameter_count, std::span<const Expr> arguments,
            std::vector<Condition> conditions) {
  const std::vector<Expr> values = symbolic::read_formulas(plan.formulas, arguments);
  for (const runtime::Guard& guard : plan.guards) conditions.push_back({values[index_of(guard.condition)]});
  std::set<Expr> seen{1};
  std::erase_if(conditions, [&](const Condition& condition) { return !seen.insert(condition.holds).second; });

  std::vector<Expr> needed;
  for_each_value(plan, [&](const ValueId& id) { needed.push_back(values[index_of(id)]); });
  for (const Condition& condition : conditions) needed.push_back(condition.holds);
  const symbolic::FormulaWriter writer(static_cast<std::uint32_t>(parameter_count), needed);
  plan.formulas = writer.formulas();
  for_each_value(plan, [&](ValueId& id) { id = writer.value_of(values[index_of(id)]); });
  plan.guards.clear();
  for (const auto& [holds, text] : conditions) plan.guards.push_back({writer.value_of(holds), text});
}

Plan compile(const Traced& traced, const runtime::Target& target, const AheadOfTime& hooks) {
  symbolic::Algebra algebra;
  const Symbols symbols(traced, algebra);
  std::vector<Expr> arguments;
  arguments.reserve(traced.signature.parameters.size());
  for (const Extent parameter : traced.signature.parameters) arguments.push_back(symbols(parameter));
  std::vector<Condition> conditions;
  conditions.reserve(traced.derivation.pins.size());
  const bool is_exact = traced.fit == graph::Fit::Exact;
  for (const auto& [extent, line] : traced.derivation.pins)
    conditions.push_back({equal(symbols(extent), extent.hint()), is_exact ? "" : hooks.describe(line)});

  // To choose as the JIT does, the compiler must know as little as it does of how the parameters are related.
  symbolic::Algebra unrelated;
  const Scheduled scheduled = is_exact ? run_pipeline(traced.signature, unrelated, {target})
                                       : run_pipeline(traced.signature.words, arguments, algebra,
                                                      {target, symbolic::Knowledge::None});
  if (hooks.inspect) hooks.inspect(scheduled);
  if (!is_exact) {
    arguments.resize(traced.example.size());
    for (std::int64_t k = 0; Expr & extent : arguments) extent = algebra.parameter(k++, 0);
  }
  Plan plan =
      assemble(scheduled, target.backend, arguments.size(), scheduled.facts.conditions(), hooks.image_of);
  rebind(plan, traced.example.size(), arguments, std::move(conditions));
  return plan;
}

}  // namespace

Plan compile_ahead(const Traced& traced, const runtime::Target& target, const AheadOfTime& hooks) {
  Plan plan;
  on_compiler_thread([&] { plan = compile(traced, target, hooks); });
  return plan;
}

}  // namespace skel::jit
