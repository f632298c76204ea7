#include "runtime/kernels/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/buffers/storage.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

using detail::PlainType;
using detail::ScalarType;

std::string describe(const PlainType& type) {
  if (!type.scalar) return fmt::format("a struct of {} bytes", type.size);
  const std::string_view name = detail::device_type_name(*type.scalar, DeviceKind::opencl);
  const std::size_t lanes = type.size / size_of(*type.scalar);
  return lanes == 1 ? std::string(name) : fmt::format("{}{}", name, lanes);
}

std::string describe(const ArgumentParts& argument) {
  if (argument.type.size == 0) return "a null pointer";
  const std::string type = describe(argument.type);
  switch (argument.form) {
    case ArgumentForm::Value: return type + " by value";
    case ArgumentForm::Buffer: return "a buffer of " + type;
    case ArgumentForm::Host: return "host memory of " + type;
    case ArgumentForm::Local: break;
  }
  return "local memory of " + type;
}

std::string describe(const Parameter& parameter) {
  const ValueType& type = parameter.type;
  const std::string name =
      type.scalar || type.size == 0 ? type.name : fmt::format("{} ({} bytes)", type.name, type.size);
  if (parameter.passing == Passing::Value) return name + " by value";
  return (parameter.passing == Passing::Local ? "local memory of " : "a buffer of ") + name;
}

bool fits(ArgumentForm form, Passing passing) {
  if (form == ArgumentForm::Value) return passing == Passing::Value;
  if (form == ArgumentForm::Local) return passing == Passing::Local;
  return passing == Passing::Global || passing == Passing::Constant;
}

bool fits(const PlainType& given, const ValueType& wanted) {
  if (given.size == 0 || (wanted.size == 0 && !wanted.scalar)) return true;
  if (given.size != wanted.size) return false;
  // Hosts spell `half` and vectors in many ways, and kernels 16-bit floats.
  if (!wanted.scalar) return !given.scalar || is_narrow_float(*given.scalar) || wanted.name == "half";
  if (!given.scalar) return wanted.size > static_cast<std::uint32_t>(size_of(*wanted.scalar));
  if (is_narrow_float(*given.scalar)) return wanted.scalar == ScalarType::U16;
  // OpenCL C takes no `bool` from the host, so kernels say `char` or `uchar`.
  return given.scalar == wanted.scalar || (given.scalar == ScalarType::Bool && wanted.size == 1);
}

Extents3 extents_of(const WorkSize& size) { return {size[0], size[1], size[2]}; }

[[noreturn]] void reject(const KernelSignature& kernel, std::string_view reason) {
  throw ArgumentError(fmt::format("kernel {}: {}", kernel.name, reason));
}

}  // namespace

std::string listed(std::span<const std::string> names) {
  if (names.empty()) return "none";
  std::string text = names.front();
  for (const std::string& name : names.subspan(1)) text += ", " + name;
  return text;
}

void reject_argument(const KernelSignature& kernel, std::size_t index, std::string_view reason) {
  const std::string& name = kernel.parameters[index].name;
  throw ArgumentError(fmt::format("kernel {}, argument {}{}: {}", kernel.name, index,
                                  name.empty() ? "" : " (" + name + ")", reason));
}

std::string_view find_contradiction(const ArgumentParts& argument) {
  const bool is_memory = argument.form == ArgumentForm::Host || argument.form == ArgumentForm::Buffer;
  if (!is_memory && (argument.is_resident || argument.is_dynamic)) return "only memory can be resident";
  if (argument.form == ArgumentForm::Host && argument.is_dynamic && !argument.is_resident)
    return "dynamic data must be resident too";
  if (argument.is_read_only && argument.is_write_only) return "it is both read-only and write-only";
  return {};
}

void check_argument(const KernelSignature& kernel, std::size_t index, const ArgumentParts& argument) {
  const Parameter& parameter = kernel.parameters[index];
  if (!fits(argument.form, parameter.passing) || !fits(argument.type, parameter.type))
    reject_argument(kernel, index,
                    fmt::format("it takes {}, but was given {}", describe(parameter), describe(argument)));
  if (const std::string_view reason = find_contradiction(argument); !reason.empty())
    reject_argument(kernel, index, reason);
  if (argument.direction == Direction::Output && parameter.is_read_only)
    reject_argument(kernel, index, "it was given as an output, but the kernel never writes it");
  if (argument.form == ArgumentForm::Local &&
      (argument.local_count == 0 || argument.local_count > UINT32_MAX))
    reject_argument(kernel, index, fmt::format("local memory cannot have {} elements", argument.local_count));
}

void check_arguments(const KernelSignature& kernel, std::span<const KernelArgument> arguments) {
  if (arguments.size() != kernel.parameters.size()) {
    std::vector<std::string> names;
    names.reserve(kernel.parameters.size());
    for (const Parameter& parameter : kernel.parameters) names.push_back(parameter.name);
    reject(kernel, fmt::format("it takes {} argument{} ({}), but was given {}", names.size(),
                               names.size() == 1 ? "" : "s", listed(names), arguments.size()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) check_argument(kernel, i, arguments[i].parts());
}

Use use_of(const ArgumentParts& argument, const Parameter& parameter) {
  if (parameter.is_read_only || parameter.passing == Passing::Constant) return Use::Read;
  if (argument.direction == Direction::Output) return Use::Overwrite;
  if (argument.direction == Direction::InOut) return Use::Update;
  const Storage::Traits& traits = argument.buffer.storage->traits();
  const bool is_promised = argument.is_read_only || traits.access == BufferAccess::read_only;
  return !is_promised && (traits.is_dynamic || argument.is_dynamic) ? Use::Update : Use::Read;
}

Grid make_grid(const KernelSignature& kernel, const skel::Launch& shape) {
  if (!shape.global) reject(kernel, "it has no global size; give one to the launch");
  static_cast<void>(shape.global.count());
  Grid grid{.rank = std::max({shape.global.rank(), shape.local.rank(), shape.offset.rank()}),
            .global = extents_of(shape.global),
            .local = kernel.required_group};
  if (shape.local) {
    if (grid.local && *grid.local != extents_of(shape.local))
      reject(kernel, fmt::format("it requires the local size {}, but was given {}", to_string(*grid.local, 3),
                                 to_string(extents_of(shape.local), 3)));
    grid.local = extents_of(shape.local);
  }
  for (int dimension = 0; dimension < 3; ++dimension) {
    const std::size_t extent = grid.global[dimension];
    if (grid.local && ((*grid.local)[dimension] == 0 || extent % (*grid.local)[dimension] != 0)) {
      const int rank = std::max(grid.rank, dimension + 1);
      reject(kernel, fmt::format("the local size {} does not divide the global size {}",
                                 to_string(*grid.local, rank), to_string(grid.global, rank)));
    }
    if (dimension < shape.offset.rank()) grid.offset[dimension] = shape.offset[dimension];
    if (grid.offset[dimension] > SIZE_MAX - extent)
      reject(kernel, "its offset takes the global ids out of range");
  }
  return grid;
}

}  // namespace skel::runtime
