#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "compiler/skelcl/planes.hpp"
#include "compiler/skelcl/sites.hpp"

namespace skelcl::detail {

/// What a wrapper's parameter stands for.
namespace operand {

struct Value {
  const ElementType* type;
  std::vector<std::byte> bytes;
};
/// One for each point, from an array of the container's kind.
struct Elements {
  const ElementType* type;
  Handle packed;
};
/// The same from planes, which may broadcast. No kernel takes these.
struct Words {
  const ElementType* type;
  Planes planes;
};
/// The point's position along an axis, plus `first`.
struct Position {
  int axis;
  std::size_t first;
};
/// A pointer to all of an array, or to the site's part of a container, with its halos. A site that has none
/// of the container's elements gets a copy of them all.
struct Memory {
  std::variant<Handle, Store*> source;
  skel::runtime::Passing space = skel::runtime::Passing::Global;
  bool is_written = false;
};

}  // namespace operand

using Operand = std::variant<operand::Value, operand::Elements, operand::Words, operand::Position,
                             operand::Memory, Local>;

/// An OpenCL C function that calls the user's at one point. It takes numbers, structs of words and pointers,
/// which both the graph and a kernel can give it, and makes of them the arguments that SkelCL promises.
class Wrapper {
 public:
  Wrapper(const UserFunction& function, const Site& site);

  /// Adds a parameter, and gives its name.
  std::string take(Operand operand);
  std::string take_number(std::size_t number);
  /// Adds a statement before the call.
  void add(const std::string& statement) { statements_ += "  " + statement + "\n"; }
  void define(std::string_view macro, std::string_view replacement);

  /// These give the user's function its next arguments.
  void pass(std::string expression) { arguments_.push_back(std::move(expression)); }
  /// From a parameter of the wrapper's that has that type.
  void pass_value(const std::string& parameter, const ElementType& type) {
    pass(as_type(parameter, type, next_parameter().type.value.name));
  }
  /// Takes as many as the function has parameters for, and gives the rest.
  std::span<const Extra> pass_some(std::span<const Extra> extras);
  void pass_all(std::span<const Extra> extras);
  /// Makes the result that of this initialiser, with no call.
  void give(std::string initialiser) { initialiser_ = std::move(initialiser); }

  /// An expression for such a parameter as a `device_type`.
  std::string as_type(const std::string& parameter, const ElementType& type, std::string_view device_type);

  const UserFunction& function() const { return function_; }
  const Site& site() const { return site_; }
  std::span<const Operand> operands() const { return operands_; }
  std::string name() const { return "skelcl_" + function_.name(); }
  /// The whole source, with `ending` after the wrapper.
  std::string source(std::string_view ending = "") const;

  static std::string parameter_name(std::size_t position);
  /// The type of such a parameter, or of such a result.
  static std::string spelling(const Operand& operand);
  static std::string spelling(const ElementType& type);

 private:
  const frontend::FunctionParameter& next_parameter() const;
  void pass_extra(const Extra& extra, std::span<const Extra> all);
  void pass_container(const ContainerArgument& argument, std::span<const Extra> all);
  void check_writes_arrive(const Store& container, std::span<const Extra> all) const;
  std::string body() const;

  const UserFunction& function_;
  Site site_;
  std::vector<Operand> operands_;
  std::string macros_;
  std::string undefinitions_;
  std::string statements_;
  std::vector<std::string> arguments_;
  std::string initialiser_;
};

}  // namespace skelcl::detail
