// The skeletons that trace a user's function: its loops, its reads of other arrays, and its combiners.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <limits>
#include <skel/at.hpp>
#include <skel/combine.hpp>
#include <skel/loops.hpp>
#include <skel/random.hpp>

#include "test/random/opencl_calls.hpp"
#include "test/random/pieces.hpp"

namespace skel::test {
namespace {

namespace untyped = detail::untyped;
using detail::Handle;
using detail::Op;
using detail::Tracing;
using Values = std::vector<Value>;

std::vector<Handle> handles_of(const Values& values) {
  std::vector<Handle> handles;
  for (const Value& value : values) handles.push_back(value.handle);
  return handles;
}

std::string listed(const Values& values, const std::function<std::string(const Value&)>& spell) {
  std::vector<std::string> texts;
  for (const Value& value : values) texts.push_back(spell(value));
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string names_of(const Values& values) { return listed(values, &Value::name); }
std::string vals_of(const Values& values) { return listed(values, &Value::as_val); }
std::string tuple_of(const Values& values) { return fmt::format("std::tuple{{{}}}", vals_of(values)); }

std::string parameters_of(const Values& values) {
  return listed(values, [](const Value& x) { return fmt::format("Val<{}> {}", cpp_name(x.type), x.name); });
}

void append(Values& values, const Values& more) { values.insert(values.end(), more.begin(), more.end()); }

/// Some or all of a tuple, whose parts have the types of `models`, as one value.
Value some_of(Script& script, const std::vector<Handle>& parts, const Values& models,
              const std::string& text) {
  const std::string tuple = script.listing().define("auto", text);
  const auto part = [&](std::size_t k) {
    const std::string element = fmt::format("std::get<{}>({})", k, tuple);
    return script.listing().is_in_function() ? script.define_val(parts[k], models[k].type, element)
                                             : script.define(parts[k], models[k].type, element);
  };
  const std::size_t first = script.form().below(std::ssize(models));
  Value result = part(first);
  for (std::size_t k = 0; k < models.size(); ++k)
    if (k != first && script.form().one_in(2)) result = combined(script, result, part(k));
  return result;
}

std::vector<detail::ElementIndex> element_indices(const Values& indices) {
  std::vector<detail::ElementIndex> list(indices.size(), {"at", 0});
  for (std::size_t k = 0; k < indices.size(); ++k) list[k].node = indices[k].handle;
  return list;
}

Value read_at(Script& script, const Value& table, const Values& indices) {
  return script.define_val(untyped::at(table, element_indices(indices)), table.type,
                           fmt::format("at({}, {})", table.name, vals_of(indices)));
}

// Functions of one position.

/// Makes up a function's body, from the values that are visible in it and an array that it may index.
class Body {
 public:
  Body(Script& script, Values visible, Value table, int loops_left)
      : script_(script),
        form_(script.form()),
        visible_(std::move(visible)),
        table_(std::move(table)),
        loops_left_(loops_left) {}

  Value compute(ScalarType type) {
    const Value result =
        random_expression(script_, type, std::array{visible_.back(), any(), any()}).record(script_);
    if (loops_left_ > 0 && form_.one_in(2))
      return combined(script_, result, form_.one_in(2) ? counted_loop() : conditional_loop());
    if (script_.has_costly_math() && form_.one_in(4)) return combined(script_, result, draw());
    if (form_.one_in(4) && is_built_in(type))
      return call_some_text(script_, result, Expression(any()).as(type).record(script_), table_);
    return form_.one_in(3) ? combined(script_, result, read()) : result;
  }

 private:
  Value any() { return form_.pick(visible_); }

  Value draw() {
    const Value seed = scalar(script_, random_integer_type(script_));
    const Value counter = Expression(any()).as(random_integer_type(script_)).record(script_);
    const ScalarType type = form_.pick({ScalarType::F32, ScalarType::F64});
    const bool is_normal = form_.one_in(2);
    const auto distribution = is_normal ? detail::RandomLaw::Normal : detail::RandomLaw::Uniform;
    return script_.define_val(untyped::random_at(distribution, type, seed.handle, counter.handle), type,
                              fmt::format("random::{}_at<{}>({}, {})", is_normal ? "normal" : "uniform",
                                          cpp_name(type), seed.name, counter.as_val()));
  }

  Value read() {
    if (table_.rank() == 0 || table_.size() == 0) return any();
    Values indices;
    if (form_.one_in(2)) {
      for (const Extent extent : table_.shape())
        indices.push_back(perhaps_bad(script_, good_indices(script_, any(), extent), extent));
      return read_at(script_, table_, indices);
    }
    while (std::ssize(indices) < table_.rank())
      indices.push_back(Expression(any()).as(random_integer_type(script_)).record(script_));
    const std::int64_t border = form_.below(border_names.size());
    if (border != constant_border)
      return script_.define_val(
          untyped::at(table_, static_cast<border::Rule>(border), element_indices(indices)), table_.type,
          fmt::format("at({}, border::{}, {})", table_.name, border_names[border], vals_of(indices)));
    const Value fallback = scalar(script_, table_.type);
    return script_.define_val(untyped::at_or("at_or", table_, fallback.handle, element_indices(indices)),
                              table_.type,
                              fmt::format("at_or({}, {}, {})", table_.name, fallback.name, vals_of(indices)));
  }

  /// The same for all elements, or not, and at most 5.
  Value bound(ScalarType type) {
    if (form_.one_in(2)) return number(type, script_.numbers().below(6));
    return Expression(good_indices(script_, any(), 6)).as(type).record(script_);
  }

  Values initial_state() {
    Values state;
    for (std::int64_t left = form_.between(1, 3); left > 0; --left)
      state.push_back(form_.one_in(3) ? scalar(script_, form_.type()) : any());
    return state;
  }

  Values variables_for(const Tracing& loop, const Values& models) {
    Values variables;
    for (const Value& model : models) {
      const auto k = static_cast<int>(variables.size());
      variables.push_back(script_.parameter(loop.variable(model.type, k), model.type));
    }
    return variables;
  }

  /// Within a loop, where `last` is what an expression is sure to read.
  Body inner(const Values& variables, const Value& last) {
    Values visible = visible_;
    append(visible, variables);
    visible.push_back(last);
    return {script_, visible, table_, form_.one_in(2) ? loops_left_ - 1 : 0};
  }

  Values next_state(const Values& variables, std::size_t count) {
    Values next;
    for (std::size_t k = 0; k < count; ++k) {
      const Value source = form_.one_in(4) ? form_.pick(variables) : variables[k];
      const bool only_moves = source.type == variables[k].type && form_.one_in(6);
      next.push_back(only_moves ? source : inner(variables, source).compute(variables[k].type));
    }
    return next;
  }

  Value counted_loop() {
    const ScalarType type = random_integer_type(script_);
    const Value begin = form_.one_in(2) ? number(type, 0) : bound(type);
    const Value end = bound(type);
    const Values initial = initial_state();
    Values models = initial;
    models.push_back(begin);

    const Tracing loop("for_loop");
    const Values variables = variables_for(loop, models);
    script_.listing().begin_function();
    Values next = next_state(variables, initial.size());
    // The counter would be out of range if a finished loop went on.
    if (form_.one_in(3))
      next[0] =
          combined(script_, next[0], read_at(script_, script_.data(next[0].type, {5}), {variables.back()}));
    Values parameters{variables.back()};
    parameters.insert(parameters.end(), variables.begin(), variables.end() - 1);
    const std::string body = script_.listing().end_function(parameters_of(parameters), tuple_of(next));
    return some_of(
        script_, untyped::for_loop(loop, handles_of(initial), handles_of(next), begin.handle, end.handle),
        initial,
        fmt::format("for_loop({}, {}, {}, {})", begin.as_val(), end.as_val(), body, vals_of(initial)));
  }

  Value conditional_loop() {
    Values initial = initial_state();
    initial.push_back(bound(ScalarType::I32));

    const Tracing loop("while_loop");
    const Values variables = variables_for(loop, initial);
    const Expression fuel = variables.back();
    script_.listing().begin_function();
    const Value goes_on = inner(variables, variables.front()).compute(ScalarType::Bool);
    const Value condition =
        Expression(Op::And, {goes_on, {Op::Greater, {fuel, fuel.number(0)}}}).record(script_);
    const std::string test = script_.listing().end_function(parameters_of(variables), condition.name);
    script_.listing().begin_function();
    Values next = next_state(variables, initial.size() - 1);
    next.push_back(Expression(Op::Sub, {fuel, fuel.number(1)}).record(script_));
    const std::string body = script_.listing().end_function(parameters_of(variables), tuple_of(next));
    return some_of(script_,
                   untyped::while_loop(loop, handles_of(initial), handles_of(next), condition.handle),
                   initial, fmt::format("while_loop({}, {}, {})", test, body, vals_of(initial)));
  }

  Script& script_;
  Random& form_;
  Values visible_;
  Value table_;
  int loops_left_;
};

Value random_body(Script& script, Values arguments, const Value& table) {
  // The reference device is slow over nested loops on large arrays.
  const int loops = !script.has_loops() ? 0 : std::min(script.depth(), script.is_large() ? 1 : 2);
  const ScalarType type = script.form().one_in(3) ? script.form().any_type() : arguments.back().type;
  return Body(script, std::move(arguments), table, loops).compute(type);
}

Value mapped(Script& script, const Operands& operands) {
  const Values arrays{cropped(script, operands[1], operands[0].shape()), operands[0]};
  const Tracing tracing("map", handles_of(arrays));
  Values arguments;
  for (const Value& array : arrays) arguments.push_back(script.parameter(array.handle, array.type));
  script.listing().begin_function();
  const Value result = random_body(script, arguments, operands[2]);
  const std::string function = script.listing().end_function(parameters_of(arguments), result.as_val());
  return script.define(tracing.result(result.handle), result.type,
                       fmt::format("map({}, {})", function, names_of(arrays)));
}

Value generated(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  if (x.rank() == 0) return x;
  const Tracing tracing("generate", x.shape(), current_device());
  Values arguments;
  for (int axis = 0; axis < x.rank(); ++axis)
    arguments.push_back(script.parameter(tracing.position(axis), ScalarType::I64));
  script.listing().begin_function();
  const Value result = random_body(script, arguments, x);
  const std::string function = script.listing().end_function(parameters_of(arguments), result.as_val());
  return script.define(tracing.result(result.handle), result.type,
                       fmt::format("generate({}, {})", to_string(x.shape()), function));
}

Value stencil_of_function(Script& script, const Value& x, const Value& table) {
  const Tracing tracing("stencil", x.shape(), current_device());
  const std::int64_t radius = script.form().pick({1, 1, 2, 3});
  const std::int64_t border = x.size() == 0 ? constant_border : script.form().below(border_names.size());
  const Value fill = scalar(script, x.type);
  const std::array<Extent, 1> radii{radius};
  const detail::Neighbourhood around =
      border == constant_border ? untyped::neighbourhood(x, radii, fill)
                                : untyped::neighbourhood(x, radii, static_cast<border::Rule>(border));
  const auto neighbour = [&] {
    Integers offsets(x.rank());
    for (std::int64_t& offset : offsets)
      offset = script.form().one_in(3) ? 0 : script.form().between(-radius, radius);
    return script.define_val(untyped::neighbour(around, extents_of(offsets)), x.type,
                             fmt::format("window({})", fmt::join(offsets, ", ")));
  };
  script.listing().begin_function();
  Value total = neighbour();
  for (std::int64_t left = script.form().between(1, 4); left > 0; --left)
    total = combined(script, total, neighbour());
  if (script.form().one_in(4)) total = random_body(script, {neighbour(), total}, table);
  const std::string function =
      script.listing().end_function(fmt::format("Window<{}> window", cpp_name(x.type)), total.as_val());
  return script.define(
      tracing.result(total.handle), total.type,
      fmt::format("stencil({}, {}, {}, border::{}{})", function, x.name, radius, border_names[border],
                  border == constant_border ? "(" + fill.name + ")" : ""));
}

Value stencils_of_functions(Script& script, const Operands& operands) {
  Value x = operands[0];
  for (int stage = 0; stage < script.depth(); ++stage) x = stencil_of_function(script, x, operands[1]);
  return x;
}

// Combiners.

/// An exactly associative function on tuples, with the arrays that it is to combine.
struct Monoid {
  Values operands;
  Values identities;
  std::function<std::vector<Expression>(std::span<const Value> earlier, std::span<const Value> later)>
      combine;
};

Value extreme(ScalarType type, bool is_highest) {
  const Bits bits = with_type(type, [&]<class T>(T /*zero*/) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) return to_bits(is_highest ? Limits::infinity() : -Limits::infinity());
    return to_bits(is_highest ? Limits::max() : Limits::min());
  });
  return host_scalar(type, bits);
}

Monoid of_one_operation(Op op, const Value& x, const Value& identity) {
  return {{x}, {identity}, [op](auto a, auto b) { return std::vector{Expression(op, {a[0], b[0]})}; }};
}

Value as_integers(Script& script, const Value& x) {
  return is_integer(x.type) ? x : Expression(x).as(random_integer_type(script)).record(script);
}

Monoid first_greatest(Script& script, const Value& x) {
  const Value keys = as_integers(script, x);
  return {{keys, positions(script, ScalarType::I32, x.shape())},
          {extreme(keys.type, false), extreme(ScalarType::I32, true)},
          [](auto a, auto b) {
            const Expression wins_tie(Op::And, {{Op::Equal, {a[0], b[0]}}, {Op::Less, {a[1], b[1]}}});
            const Expression wins(Op::Or, {{Op::Greater, {a[0], b[0]}}, wins_tie});
            return std::vector<Expression>{{Op::Select, {wins, a[0], b[0]}},
                                           {Op::Select, {wins, a[1], b[1]}}};
          }};
}

/// Adds modulo 5, by reading the sums from an array.
Monoid by_table(Script& script, const Value& x) {
  const Value digits = good_indices(script, x, 5);
  const Expression count = positions(script, digits.type, {9});
  const Value sums = Expression(Op::Mod, {count, count.number(5)}).record(script);
  return {{digits}, {number(digits.type, 0)}, [&script, sums](auto a, auto b) {
            return std::vector<Expression>{
                read_at(script, sums, {Expression(Op::Add, {a[0], b[0]}).record(script)})};
          }};
}

Monoid by_text(Script& script, const Value& x) {
  const Value terms = as_integers(script, x);
  return {{terms}, {number(terms.type, 0)}, [&script](auto a, auto b) {
            return std::vector<Expression>{add_by_text(script, a[0], b[0])};
          }};
}

/// Composes functions of the form v -> factor * v + term, which does not commute.
Monoid affine(Script& script, const Value& x) {
  const Value terms = as_integers(script, x);
  return {
      {as_factors(script, terms), terms}, {number(terms.type, 1), number(terms.type, 0)}, [](auto a, auto b) {
        return std::vector<Expression>{{Op::Mul, {a[0], b[0]}}, {Op::Add, {{Op::Mul, {a[1], b[0]}}, b[1]}}};
      }};
}

/// A sum that starts again at each flag, which does not commute.
Monoid segmented(Script& script, const Value& x) {
  const Value terms = as_terms(script, x);
  const Expression lot = good_indices(script, x, script.numbers().pick({3, 90, 5000}));
  const Value flags = Expression(Op::Equal, {lot, lot.number(0)}).record(script);
  return {{flags, terms}, {number(ScalarType::Bool, 0), number(terms.type, 0)}, [](auto a, auto b) {
            // Adding 0 turns -0 into +0, as the identity does.
            const Expression carried(Op::Select, {b[0], Expression(a[1]).number(0), a[1]});
            return std::vector<Expression>{{Op::Or, {a[0], b[0]}}, {Op::Add, {carried, b[1]}}};
          }};
}

Monoid random_monoid(Script& script, const Value& x, bool must_commute) {
  switch (script.form().below(must_commute ? 6 : 10)) {
    case 0: return of_one_operation(Op::Minimum, x, extreme(x.type, true));
    case 1: return of_one_operation(Op::Maximum, x, extreme(x.type, false));
    case 2: {
      const Value terms = as_terms(script, x);
      return of_one_operation(Op::Add, terms, number(terms.type, 0));
    }
    case 3: return first_greatest(script, x);
    case 4: return by_table(script, x);
    case 5: return by_text(script, x);
    default: return script.form().one_in(2) ? affine(script, x) : segmented(script, x);
  }
}

/// Combines `x` with several monoids side by side. `record` takes the traced combination, and `arguments` is
/// the text of its own.
Value combine(Script& script, const Value& x, const std::string& skeleton, const std::string& arguments,
              const std::function<std::vector<Handle>(const detail::Combination&)>& record) {
  std::vector<Monoid> monoids;
  Values operands;
  Values identities;
  for (int k = 0; k < script.depth(); ++k) {
    monoids.push_back(random_monoid(script, as_built_in(script, x), skeleton == "reduce"));
    append(operands, monoids.back().operands);
    append(identities, monoids.back().identities);
  }

  const Tracing tracing("combine", handles_of(operands));
  script.listing().begin_function();
  std::array<Values, 2> sides;
  for (int k = 0; k < 2 * std::ssize(operands); ++k) {
    const ScalarType type = operands[k / 2].type;
    sides[k % 2].push_back(
        script.define_val(tracing.variable(type, k), type,
                          fmt::format("std::get<{}>({})", k / 2, k % 2 == 0 ? "earlier" : "later")));
  }
  Values results;
  for (const Monoid& monoid : monoids) {
    const std::size_t first = results.size();
    for (const Expression& part :
         monoid.combine(std::span(sides[0]).subspan(first), std::span(sides[1]).subspan(first)))
      results.push_back(part.record(script));
  }
  const std::string function = script.listing().end_function("auto earlier, auto later", tuple_of(results));
  return some_of(script, record({tracing, handles_of(operands), handles_of(identities), handles_of(results)}),
                 operands,
                 fmt::format("{}({}, std::tuple{{{}}}, std::tuple{{{}}}, {})", skeleton, function,
                             names_of(identities), names_of(operands), arguments));
}

Value reduce_by_function(Script& script, const Value& x, const Integers& axes, bool keeps) {
  return combine(script, x, "reduce", braced(axes) + (keeps ? ", keepdims" : ""),
                 [&](const detail::Combination& combination) {
                   return untyped::reduce(combination, keeps, extents_of(axes));
                 });
}

Value reduced_by_function(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  const Integers axes = random_axes(script, x.rank());
  return script.form().one_in(3) ? combined(script, x, reduce_by_function(script, x, axes, true))
                                 : reduce_by_function(script, x, axes, false);
}

Value scanned_by_function(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  if (x.rank() == 0) return x;
  const int axis = random_axis(script, x.rank());
  const bool excludes = script.form().one_in(3);
  return combine(script, x, excludes ? "exclusive_scan" : "scan", std::to_string(axis),
                 [&](const detail::Combination& combination) {
                   return excludes ? untyped::exclusive_scan(combination, axis)
                                   : untyped::scan(combination, axis);
                 });
}

Value all_pairs_by_function(Script& script, const Operands& operands) {
  const PairExtents extents = random_pair_extents(script);
  const Value left = fitted(script, operands[0], operands[0].type, {extents.rows, extents.depth});
  const Value right = fitted(script, operands[1], operands[0].type, {extents.depth, extents.columns});
  const auto [rows, columns] = untyped::pair_up(left, right);
  const Value pairs =
      combined(script, script.define(rows, left.type, left.name + "(all, newaxis)"),
               script.define(columns, right.type, fmt::format("transpose({})(newaxis)", right.name)));
  Value table = reduce_by_function(script, pairs, {2}, false);
  if (script.form().one_in(2) && script.has_room_for(table.size())) return table;
  const Integers axes{random_axis(script, 2)};
  return script.form().one_in(3) ? reduce_by_function(script, table, axes, false)
                                 : reduce_exactly(script, table, axes, false);
}

constexpr Operation table[] = {
    {mapped, 9},
    {generated, 4},
    {stencils_of_functions, 5},
    {reduced_by_function, 6},
    {scanned_by_function, 7},
    {all_pairs_by_function, 4},
};

}  // namespace

std::span<const Operation> skeleton_operations() { return table; }

}  // namespace skel::test
