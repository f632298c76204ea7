#include "skel/runtime/plain.hpp"

#include <array>

namespace skel {

std::string_view detail::device_type_name(ScalarType type, DeviceKind kind) {
  using Names = std::array<std::string_view, scalar_types.size()>;
  constexpr Names opencl{"bool",  "char",  "short",  "int",  "long",   "uchar",  "ushort", "uint",
                         "ulong", "float", "double", "half", "ushort", "float2", "double2"};
  constexpr Names cuda{"bool",          "signed char",    "short",         "int",           "long",
                       "unsigned char", "unsigned short", "unsigned int",  "unsigned long", "float",
                       "double",        "__half",         "__nv_bfloat16", "float2",        "double2"};
  return (kind == DeviceKind::cuda ? cuda : opencl)[static_cast<std::size_t>(type)];
}

}  // namespace skel
