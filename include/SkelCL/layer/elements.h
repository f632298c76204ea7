#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <typeinfo>

// The types that containers hold and functions take.
namespace skelcl {
namespace detail {

enum class NumberKind { None, Signed, Unsigned, Float };

/// What the library knows of a type.
struct ElementType {
  const std::type_info* identity;
  /// As `typeToString` gives it.
  std::string name;
  std::size_t size;
  std::size_t alignment;
  /// For a number or a vector of them. A struct has `None`.
  NumberKind number;
  std::size_t lanes;
};

template <class T>
struct Lanes {
  using Number = T;
  static constexpr std::size_t count = 1;
};

std::string unqualified_name(const std::type_info& type);

namespace util {

template <class T>
std::string typeToString() {
  return unqualified_name(typeid(T));
}

}  // namespace util

template <class T>
const ElementType& element_type() {
  using Number = typename Lanes<T>::Number;
  constexpr NumberKind kind = std::is_floating_point_v<Number> ? NumberKind::Float
                              : std::is_signed_v<Number>       ? NumberKind::Signed
                              : std::is_unsigned_v<Number>     ? NumberKind::Unsigned
                                                               : NumberKind::None;
  // Never destroyed, since a global container may outlive it.
  static const ElementType& type =
      *new ElementType{&typeid(T), util::typeToString<T>(), sizeof(T), alignof(T), kind, Lanes<T>::count};
  return type;
}

}  // namespace detail

// They are aligned as on a device, so that a struct that holds one has one layout.
#define SKELCL_DETAIL_VECTOR(name, Scalar, lanes, ...) \
  struct alignas(sizeof(Scalar) * lanes) name##lanes { \
    Scalar __VA_ARGS__;                                \
  };                                                   \
  template <>                                          \
  struct detail::Lanes<name##lanes> {                  \
    using Number = Scalar;                             \
    static constexpr std::size_t count = lanes;        \
  };
#define SKELCL_DETAIL_VECTORS(name, Scalar)                                                              \
  SKELCL_DETAIL_VECTOR(name, Scalar, 2, s0, s1)                                                          \
  SKELCL_DETAIL_VECTOR(name, Scalar, 4, s0, s1, s2, s3)                                                  \
  SKELCL_DETAIL_VECTOR(name, Scalar, 8, s0, s1, s2, s3, s4, s5, s6, s7)                                  \
  SKELCL_DETAIL_VECTOR(name, Scalar, 16, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf) \
  using name##3 = name##4;

SKELCL_DETAIL_VECTORS(char, char)
SKELCL_DETAIL_VECTORS(uchar, std::uint8_t)
SKELCL_DETAIL_VECTORS(short, std::int16_t)
SKELCL_DETAIL_VECTORS(ushort, std::uint16_t)
SKELCL_DETAIL_VECTORS(int, std::int32_t)
SKELCL_DETAIL_VECTORS(uint, std::uint32_t)
SKELCL_DETAIL_VECTORS(long, std::int64_t)
SKELCL_DETAIL_VECTORS(ulong, std::uint64_t)
SKELCL_DETAIL_VECTORS(float, float)
SKELCL_DETAIL_VECTORS(double, double)

#undef SKELCL_DETAIL_VECTORS
#undef SKELCL_DETAIL_VECTOR

}  // namespace skelcl
