#include "test/random/opencl_calls.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <skel/opencl_function.hpp>

#include "test/random/pieces.hpp"

namespace skel::test {
namespace {

using detail::DeclaredType;

/// Each takes `T a, T b`, and gives a `T`.
constexpr std::array bodies{
    "return a * b - a;",
    "if (a < b) return a / b; if (a == b) return 1; return b;",
    "for (int left = (uchar)b % 6; left > 0 && a != 0; --left) a = a + b; return a;",
    "T row[5] = {a, b, 0, 1, a - b}; row[(uchar)a % 5] = 1; return row[(uchar)b % 5];",
};

std::string opencl_name(ScalarType type) {
  constexpr std::array names{"bool",   "char", "short", "int",   "long",  "uchar",
                             "ushort", "uint", "ulong", "float", "double"};
  return names[static_cast<std::size_t>(type)];
}

DeclaredType declared(const ScalarType& type, bool is_pointer = false) { return {{&type, 1}, is_pointer}; }

std::string spelled(const DeclaredType& type) {
  const std::string_view part = cpp_name(type.parts.front());
  if (type.parts.size() > 1) return fmt::format("std::tuple<{0}, {0}>", part);
  return type.is_pointer ? fmt::format("const {}*", part) : std::string(part);
}

/// Combines the results, if there are two.
Value call(Script& script, const std::string& function, DeclaredType result,
           std::initializer_list<DeclaredType> parameters, std::initializer_list<Value> arguments) {
  const ScalarType type = arguments.begin()->type;
  const std::string text = fmt::format("typedef {} T; {}", opencl_name(type), function);
  std::vector<detail::Handle> nodes;
  std::vector<std::string> names;
  std::vector<std::string> types;
  for (const Value& argument : arguments) {
    const DeclaredType& parameter = parameters.begin()[nodes.size()];
    nodes.push_back(argument.handle);
    names.push_back(parameter.is_pointer ? argument.name : argument.as_val());
    types.push_back(spelled(parameter));
  }
  const std::vector results =
      detail::untyped::call(detail::untyped::opencl_function(text, "func", result, parameters), nodes);
  const std::string listed = fmt::format("opencl_function<{}({})>(\"{}\")({})", spelled(result),
                                         fmt::join(types, ", "), text, fmt::join(names, ", "));
  if (results.size() == 1) return script.define_val(results.front(), type, listed);
  const std::string pair = script.listing().define("auto", listed);
  const Value high = script.define_val(results.back(), type, fmt::format("std::get<1>({})", pair));
  return combined(script, high,
                  script.define_val(results.front(), type, fmt::format("std::get<0>({})", pair)));
}

Value call_with_two(Script& script, const char* body, const Value& a, const Value& b) {
  const DeclaredType each = declared(a.type);
  return call(script, fmt::format("T func(T a, T b) {{ {} }}", body), each, {each, each}, {a, b});
}

}  // namespace

Value call_some_text(Script& script, const Value& a, const Value& b, const Value& table) {
  const DeclaredType each = declared(a.type);
  if (script.form().one_in(5))
    return call(script,
                "typedef struct { T low, high; } Pair; "
                "Pair func(T a, T b) { Pair p = {a < b ? a : b, a < b ? b : a}; return p; }",
                {std::array{a.type, a.type}}, {each, each}, {a, b});
  if (script.form().one_in(4) && script.may_evaluate() && table.size() > 0 && is_built_in(table.type)) {
    const Value index = Expression(good_indices(script, b, table.size())).as(ScalarType::I64).record(script);
    return call(
        script,
        fmt::format("T func(T a, __global const {}* table, long i) {{ return table[i] != 0 ? a : 1; }}",
                    opencl_name(table.type)),
        each, {each, declared(table.type, true), declared(index.type)}, {a, table, index});
  }
  return call_with_two(script, bodies[script.form().below(bodies.size())], a, b);
}

Value add_by_text(Script& script, const Value& a, const Value& b) {
  return call_with_two(script, "return a == 0 ? b : a + b;", a, b);
}

}  // namespace skel::test
