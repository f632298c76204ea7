#include "compiler/skelcl/wrapper.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "skel/runtime/plain.hpp"

namespace skelcl::detail {
namespace {

using skel::ArgumentError;
using skel::runtime::Passing;

std::string_view word_name(const ElementType& type) {
  return skel::detail::device_type_name(word_type(type), skel::DeviceKind::opencl);
}

std::string_view qualifier(Passing space) {
  constexpr std::array words{"", "__global", "__constant", "__local", "__private"};
  return words[static_cast<std::size_t>(space)];
}

const ElementType* type_of(const Operand& operand) {
  return std::visit(
      [](const auto& own) -> const ElementType* {
        if constexpr (requires { own.type; }) return own.type;
        return nullptr;
      },
      operand);
}

template <class T>
operand::Value value_of(T number) {
  const auto bytes = std::as_bytes(std::span(&number, 1));
  return {&element_type<T>(), {bytes.begin(), bytes.end()}};
}

bool is_integer_value(const frontend::FunctionParameter& parameter) {
  return parameter.passing == Passing::Value && is_number(parameter.type) &&
         is_integer(*parameter.type.value.scalar);
}

/// A program may look at numbers as bytes, as vectors or with another sign, but not as other numbers.
bool can_point_at(const frontend::Type& pointee, const ElementType& elements) {
  const std::optional<ScalarType> number = pointee.value.scalar;
  if (!number || size_of(*number) == 1 || elements.number == NumberKind::None) return true;
  return size_of(*number) == size_of(word_type(elements)) &&
         is_float(*number) == is_float(word_type(elements));
}

std::string describe(const frontend::FunctionParameter& parameter) {
  return parameter.passing == Passing::Value
             ? parameter.type.value.name
             : fmt::format("{} {}*", qualifier(parameter.passing), parameter.type.value.name);
}

}  // namespace

Wrapper::Wrapper(const UserFunction& function, const Site& site) : function_(function), site_(site) {
  // Other texts are the same for all devices, and are compiled once.
  if (site.device && function.mentions("skelcl_get_device_id"))
    define("SKELCL_DEVICE_ID", std::to_string(site.device->id()));
}

std::string Wrapper::parameter_name(std::size_t position) { return fmt::format("skelcl_{}", position); }

std::string Wrapper::spelling(const ElementType& type) {
  return is_number(type) ? std::string(word_name(type))
                         : fmt::format("skelcl_{}_{}", word_name(type), word_count(type));
}

std::string Wrapper::spelling(const Operand& operand) {
  if (const ElementType* type = type_of(operand)) return spelling(*type);
  if (const auto* memory = std::get_if<operand::Memory>(&operand))
    return fmt::format("{} {}uchar*", qualifier(memory->space), memory->is_written ? "" : "const ");
  // Drivers align local memory for the type that it is declared with.
  return std::holds_alternative<Local>(operand) ? "__local uint4*" : "ulong";
}

std::string Wrapper::take(Operand operand) {
  operands_.push_back(std::move(operand));
  return parameter_name(operands_.size() - 1);
}

std::string Wrapper::take_number(std::size_t number) { return take(value_of(number)); }

void Wrapper::define(std::string_view macro, std::string_view replacement) {
  const std::string undefinition = fmt::format("#undef {}\n", macro.substr(0, macro.find('(')));
  macros_ += fmt::format("{}#define {} {}\n", undefinition, macro, replacement);
  undefinitions_ += undefinition;
}

std::string Wrapper::as_type(const std::string& parameter, const ElementType& type,
                             std::string_view device_type) {
  if (is_number(type)) return parameter;
  add(fmt::format("union {{ {0} skelcl_words; {1} skelcl_value; }} {2}_both; {2}_both.skelcl_words = {2};",
                  spelling(type), device_type, parameter));
  return parameter + "_both.skelcl_value";
}

const frontend::FunctionParameter& Wrapper::next_parameter() const {
  return function_.compiled().parameters[arguments_.size()];
}

std::span<const Extra> Wrapper::pass_some(std::span<const Extra> extras) {
  const std::span<const Extra> all = extras;
  for (; arguments_.size() < function_.compiled().parameters.size(); extras = extras.subspan(1)) {
    if (extras.empty())
      function_.fail<ArgumentError>("the call has no argument for parameter {}, {} {}", arguments_.size() + 1,
                                    describe(next_parameter()), next_parameter().name);
    pass_extra(extras.front(), all);
  }
  return extras;
}

void Wrapper::pass_all(std::span<const Extra> extras) {
  if (const std::size_t surplus = pass_some(extras).size(); surplus != 0)
    function_.fail<ArgumentError>("the call has {} more argument{} than the function takes", surplus,
                                  surplus == 1 ? "" : "s");
}

void Wrapper::pass_extra(const Extra& extra, std::span<const Extra> all) {
  const frontend::FunctionParameter& parameter = next_parameter();
  if (const auto* container = std::get_if<ContainerArgument>(&extra)) return pass_container(*container, all);
  if (const auto* memory = std::get_if<Local>(&extra)) {
    if (parameter.passing != Passing::Local)
      function_.fail<ArgumentError>("parameter {} is {}, but was given local()", arguments_.size() + 1,
                                    describe(parameter));
    return pass("(__local void*)" + take(*memory));
  }
  const auto* given = std::get_if<ValueArgument>(&extra);
  const ElementType& type = given ? *given->type : element_type<std::uint32_t>();
  function_.check_value<ArgumentError>(fmt::format("parameter {}", arguments_.size() + 1), type,
                                       parameter.type, parameter.passing);
  pass_value(take(given ? operand::Value{&type, {given->bytes, given->bytes + type.size}}
                        : value_of(std::get<const Sizes*>(extra)->on(*site_.device))),
             type);
}

/// Checks all devices at once, so that none has run if it throws.
void Wrapper::check_writes_arrive(const Store& container, std::span<const Extra> all) const {
  // A function that can tell which devices have no part may keep its writes from them.
  if (container.extents().count() == 0 || function_.mentions("skelcl_get_device_id")) return;
  for (const Device* device : site_.running) {
    const auto tells_of_no_part = [&](const Extra& extra) {
      const auto* sizes = std::get_if<const Sizes*>(&extra);
      return sizes != nullptr && (*sizes)->on(*device) == 0;
    };
    if (!position_of(*device, container) && std::ranges::none_of(all, tells_of_no_part))
      function_.fail<ArgumentError>(
          "it writes parameter {}, {}, on device {}, which has no part of that container; use setCopy, or "
          "give "
          "it the input's distribution",
          arguments_.size() + 1, next_parameter().name, device->id());
  }
}

void Wrapper::pass_container(const ContainerArgument& argument, std::span<const Extra> all) {
  Store& container = *argument.store;
  const std::span parameters = std::span(function_.compiled().parameters).subspan(arguments_.size());
  const frontend::FunctionParameter& parameter = parameters.front();
  const std::vector<frontend::Field>& fields = parameter.type.fields;
  const bool is_matrix = container.rank() == 2;
  const bool is_struct =
      is_matrix && parameter.passing == Passing::Value && fields.size() == 2 && fields[1].name == "col_count";
  const Passing space = is_struct ? fields[0].passing : parameter.passing;
  if ((space != Passing::Global && space != Passing::Constant) ||
      !can_point_at(is_struct ? fields[0].type : parameter.type, container.type()))
    function_.fail<ArgumentError>("parameter {} is {}, but was given a {}<{}>", arguments_.size() + 1,
                                  describe(parameter), is_matrix ? "Matrix" : "Vector",
                                  container.type().name);
  if (argument.is_out && parameter.is_written) check_writes_arrive(container, all);

  const std::string pointer = fmt::format("({} void*){}", qualifier(space),
                                          take(operand::Memory{&container, space, parameter.is_written}));
  if (is_struct)
    return pass(fmt::format("({}){{{}, {}}}", parameter.type.value.name, pointer,
                            take_number(container.extents().columns)));
  pass(pointer);
  if (is_matrix && parameters.size() > 1 && is_integer_value(parameters[1]))
    pass(take_number(container.extents().columns));
}

std::string Wrapper::body() const {
  const std::string value = initialiser_.empty()
                                ? fmt::format("{}({})", function_.name(), fmt::join(arguments_, ", "))
                                : initialiser_;
  const ElementType* result = function_.signature().result;
  if (result == nullptr) return fmt::format("  {};\n", value);
  const std::string& own_type = function_.compiled().result.value.name;
  const std::string evaluation = fmt::format("  {} skelcl_result = {}\n  ;\n", own_type, value);
  if (is_number(*result)) return evaluation + "  return skelcl_result;\n";
  return evaluation + fmt::format(
                          "  union {{ {} skelcl_words; {} skelcl_value; }} skelcl_both;\n"
                          "  skelcl_both.skelcl_value = skelcl_result;\n"
                          "  return skelcl_both.skelcl_words;\n",
                          spelling(*result), own_type);
}

std::string Wrapper::source(std::string_view ending) const {
  const ElementType* result = function_.signature().result;
  std::set<std::string> typedefs;
  const auto declare = [&](const ElementType* type) {
    if (type != nullptr && !is_number(*type))
      typedefs.insert(fmt::format("typedef struct {{ {} skelcl_word[{}]; }} {};\n", word_name(*type),
                                  word_count(*type), spelling(*type)));
  };
  declare(result);
  std::vector<std::string> parameters;
  for (const Operand& operand : operands_) {
    declare(type_of(operand));
    parameters.push_back(spelling(operand) + " " + parameter_name(parameters.size()));
  }
  if (parameters.empty()) parameters.emplace_back("void");
  return function_.source(
      macros_, fmt::format("{}{}{} {}({}) {{\n{}{}}}\n{}", undefinitions_, fmt::join(typedefs, ""),
                           result ? spelling(*result) : "void", name(), fmt::join(parameters, ", "),
                           statements_, body(), ending));
}

}  // namespace skelcl::detail
