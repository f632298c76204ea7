#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skel/detail/scalar_type.hpp"

namespace skel::runtime {

/// How a kernel takes a parameter: by value, or as a pointer into that kind of memory. Only an ordinary
/// function takes `Private` pointers.
enum class Passing : std::uint8_t { Value, Global, Constant, Local, Private };

/// A value, or what a pointer points at.
struct ValueType {
  /// As the source spells it.
  std::string name;
  /// For a number or a vector of numbers, under any typedef.
  std::optional<detail::ScalarType> scalar;
  /// Zero for `void`, and where the compiler does not tell.
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;
};

struct Parameter {
  std::string name;
  Passing passing = Passing::Value;
  ValueType type;
  /// Whether the kernel is known not to write through it.
  bool is_read_only = false;
};

using Extents3 = std::array<std::size_t, 3>;

/// The first `rank` extents, as in "16x16".
inline std::string to_string(const Extents3& extents, int rank = 3) {
  std::string text = std::to_string(extents[0]);
  for (int dimension = 1; dimension < rank; ++dimension)
    text.append("x").append(std::to_string(extents[dimension]));
  return text;
}

struct KernelSignature {
  std::string name;
  std::vector<Parameter> parameters;
  /// From `reqd_work_group_size`.
  std::optional<Extents3> required_group;
  /// False if it is known to have no barrier and no local memory, and to ask nothing about its group.
  bool uses_groups = true;
};

}  // namespace skel::runtime
