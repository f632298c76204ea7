#include "skel/opencl_function.hpp"

#include <algorithm>
#include <array>

#include "compiler/api/call.hpp"
#include "compiler/api/checks.hpp"
#include "compiler/jit/functions.hpp"
#include "runtime/api/device_access.hpp"

namespace skel::detail::untyped {
namespace {

constexpr const char* operation = opencl_function_name;

std::string spelling(DeclaredType type) {
  std::string text;
  for (const ScalarType part : type.parts) text += (text.empty() ? "" : ", ") + api::cpp_name(part);
  if (type.is_pointer) return fmt::format("const {}*", text);
  return type.parts.size() == 1 ? text : fmt::format("std::tuple<{}>", text);
}

void check_type(std::string_view what, std::string_view name, const frontend::Type& type,
                runtime::Passing passing, DeclaredType declared) {
  const bool is_pointer = passing != runtime::Passing::Value;
  const auto parts = frontend::parts_of(type);
  if (parts && is_pointer == declared.is_pointer && std::ranges::none_of(*parts, &frontend::Part::is_array) &&
      std::ranges::equal(*parts, declared.parts, {}, &frontend::Part::type))
    return;
  api::fail<CompileError>(operation, "{} of '{}' is {}{} in the text, but {} in the signature", what, name,
                          type.value.name, is_pointer ? "*" : "", spelling(declared));
}

}  // namespace

const graph::Callee& opencl_function(std::string_view text, std::string_view name, DeclaredType result,
                                     std::span<const DeclaredType> parameters) {
  const frontend::Function& function = jit::compile_function({.text = std::string(text)}, std::string(name));
  if (function.parameters.size() != parameters.size())
    api::fail<CompileError>(operation, "'{}' takes {} in the text, but {} in the signature", name,
                            function.parameters.size() == 1
                                ? "1 parameter"
                                : fmt::format("{} parameters", function.parameters.size()),
                            parameters.size());
  for (std::size_t k = 0; k < parameters.size(); ++k)
    check_type(fmt::format("parameter {}", k + 1), name, function.parameters[k].type,
               function.parameters[k].passing, parameters[k]);
  check_type("the result", name, function.result, runtime::Passing::Value, result);
  if (const auto* obstacle = std::get_if<frontend::Obstacle>(&function.callee))
    api::fail<CompileError>(operation, "'{}' cannot be a skeleton's function, since {}; run it in a kernel",
                            name, obstacle->reason);
  return std::get<graph::Callee>(function.callee);
}

std::vector<Handle> call(const graph::Callee& callee, std::vector<Handle> arguments) {
  return api::call(operation, callee, std::move(arguments), api::runtime_device(tracing_device(operation)));
}

std::vector<Handle> call(const graph::Callee& callee, const Neighbourhood& around) {
  const int rank = around.radii.rank();
  double count = 1;
  for (const Extent radius : around.radii) count *= 2 * static_cast<double>(radius) + 1;
  const auto takes_element = [&](const graph::Callee::Parameter& parameter) {
    return !parameter.is_array && parameter.type == around.x->type;
  };
  if (count != static_cast<double>(callee.parameters.size()) ||
      !std::ranges::all_of(callee.parameters, takes_element))
    api::fail<ShapeError>("stencil",
                          "'{}' must take the window's {} elements of {}; or call it from a lambda, which "
                          "picks the elements",
                          callee.name, count, api::cpp_name(around.x->type));

  std::vector<Handle> arguments(callee.parameters.size());
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    std::array<Extent, max_rank> offsets;
    auto rest = static_cast<std::int64_t>(k);
    for (int axis = rank; axis-- > 0;) {
      const std::int64_t radius = around.radii[axis];
      offsets[axis] = rest % (2 * radius + 1) - radius;
      rest /= 2 * radius + 1;
    }
    arguments[k] = neighbour(around, std::span(offsets).first(rank));
  }
  return call(callee, std::move(arguments));
}

}  // namespace skel::detail::untyped
