#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/graph/callee.hpp"
#include "runtime/kernels/kernel_compiler.hpp"

// From OpenCL C 1.2 to the work-item code of `compiler/codegen/work_item.hpp`, with Clang.
//
// Any thread with a deep stack may call these, outside an `LlvmScope`. They print nothing, and throw
// `CompileError` with the user's own file and line.
namespace skel::frontend {

struct Field;

/// A type, with its layout.
struct Type {
  /// Its name, size and alignment, and its kind of number if it is one or a vector of them.
  runtime::ValueType value;
  /// The elements of a vector or an array, and otherwise 1.
  std::uint32_t length = 1;
  /// The members of a struct or a union. An array has one: its first element.
  std::vector<Field> fields;
};

struct Field {
  std::string name;
  std::uint32_t offset = 0;
  /// For a pointer, the memory that it points into. `type` is then what it points at, with no fields.
  runtime::Passing passing = runtime::Passing::Value;
  Type type;
};

struct FunctionParameter {
  std::string name;
  /// For a pointer, the memory that it points into, and `type` is what it points at.
  runtime::Passing passing = runtime::Passing::Value;
  Type type;
  /// For a pointer, or a struct that holds one: whether the function may write through it.
  bool is_written = false;
};

/// What a function may do besides computing its result from its parameters and from constants.
struct Effects {
  bool reads_global_memory = false;
  /// Atomics count as reads and as writes.
  bool writes_global_memory = false;
  bool uses_local_memory = false;
  bool has_barriers = false;
  /// Whether it calls `get_global_id` or one of its kin.
  bool asks_position = false;

  bool operator==(const Effects&) const = default;
};

/// A number or a pointer within a value.
struct Part {
  std::uint32_t offset;
  /// For a pointer, the number that it points at, or else bytes.
  ScalarType type;
  bool is_array = false;
};

/// In order. There are none for `void`, a union, a pointer that is not `__global`, or more than a callee
/// takes.
std::optional<std::vector<Part>> parts_of(const Type& type,
                                          runtime::Passing passing = runtime::Passing::Value);

/// Why a function cannot be part of a graph, as in "it has a barrier".
struct Obstacle {
  std::string reason;
};

struct Function {
  /// `void` has size zero.
  Type result;
  std::vector<FunctionParameter> parameters;
  Effects effects;
  /// It takes the parts of all the parameters, and gives those of the result.
  std::variant<graph::Callee, Obstacle> callee;
};

/// Every kernel in the text, in order. A pointer is read-only if it is declared so.
std::vector<runtime::KernelSignature> describe_kernels(const runtime::Code& code);

/// Every kernel in the text, in order. A pointer is read-only if nothing is written through it.
std::vector<runtime::PortableKernel> translate_kernels(const runtime::Code& code);

/// The ordinary function of that name, which may be `static` or `inline`. Its floats become integers as in
/// the array language: they saturate.
Function translate_function(const runtime::Code& code, std::string_view name);

}  // namespace skel::frontend
