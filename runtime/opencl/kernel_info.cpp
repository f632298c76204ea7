#include "runtime/opencl/kernel_info.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/opencl/program.hpp"
#include "runtime/support/parse.hpp"
#include "runtime/vocabulary.hpp"

namespace skel::runtime::opencl {
namespace {

/// In the order of `ScalarType`.
constexpr std::array<std::string_view, 11> scalar_names{"bool",   "char", "short", "int",   "long",  "uchar",
                                                        "ushort", "uint", "ulong", "float", "double"};

ValueType type_named(std::string_view name) {
  name = trimmed(name.substr(0, name.find('*')));
  ValueType type{.name = std::string(name)};
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const unsigned length = parse_unsigned(name.substr(digits)).value_or(1);
  const auto* const found = std::ranges::find(scalar_names, name.substr(0, digits));
  if (found == scalar_names.end() || length > 16) return type;
  type.scalar = static_cast<ScalarType>(found - scalar_names.begin());
  type.size = type.alignment = size_of(*type.scalar) * std::bit_ceil(length);
  return type;
}

Passing passing_of(cl_kernel_arg_address_qualifier space) {
  switch (space) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL: return Passing::Global;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT: return Passing::Constant;
    case CL_KERNEL_ARG_ADDRESS_LOCAL: return Passing::Local;
    default: return Passing::Value;
  }
}

}  // namespace

KernelSignature reported_signature(const std::string& name, cl_kernel kernel, const Queue& queue) {
  const Loader& loader = queue.loader();
  KernelSignature signature{.name = name};
  const auto count =
      value_from<cl_uint>(queue, std::bind_front(loader.kernel_info, kernel, CL_KERNEL_NUM_ARGS));
  for (cl_uint i = 0; i < count; ++i) {
    const auto query = [&](cl_kernel_arg_info key) {
      return std::bind_front(loader.argument_info, kernel, i, key);
    };
    const Passing passing = passing_of(
        value_from<cl_kernel_arg_address_qualifier>(queue, query(CL_KERNEL_ARG_ADDRESS_QUALIFIER)));
    const auto qualifiers =
        value_from<cl_kernel_arg_type_qualifier>(queue, query(CL_KERNEL_ARG_TYPE_QUALIFIER));
    signature.parameters.push_back(
        {.name = text_from(query(CL_KERNEL_ARG_NAME)),
         .passing = passing,
         .type = type_named(text_from(query(CL_KERNEL_ARG_TYPE_NAME))),
         .is_read_only = passing == Passing::Constant || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0});
  }
  if (const auto group = group_property<Extents3>(queue, kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
      group[0] != 0)
    signature.required_group = group;
  return signature;
}

}  // namespace skel::runtime::opencl
