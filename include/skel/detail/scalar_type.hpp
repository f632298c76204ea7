#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace skel {

/// A type that an array can hold.
template <class T>
concept Element = std::same_as<T, std::remove_cv_t<T>> &&
                  ((std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double>);

namespace detail {

/// Users' binaries and stored plans hold these values: only append.
enum class ScalarType : std::uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 };

enum class TypeClass : std::uint8_t { Bool, Signed, Unsigned, Float };

struct ScalarTypeInfo {
  std::string_view name;
  TypeClass kind;
  int bytes;
};

inline constexpr std::array<ScalarTypeInfo, 11> scalar_types{{
    {"bool", TypeClass::Bool, 1},
    {"i8", TypeClass::Signed, 1},
    {"i16", TypeClass::Signed, 2},
    {"i32", TypeClass::Signed, 4},
    {"i64", TypeClass::Signed, 8},
    {"u8", TypeClass::Unsigned, 1},
    {"u16", TypeClass::Unsigned, 2},
    {"u32", TypeClass::Unsigned, 4},
    {"u64", TypeClass::Unsigned, 8},
    {"f32", TypeClass::Float, 4},
    {"f64", TypeClass::Float, 8},
}};

constexpr const ScalarTypeInfo& info(ScalarType type) { return scalar_types[static_cast<std::size_t>(type)]; }
constexpr std::string_view name_of(ScalarType type) { return info(type).name; }
constexpr int size_of(ScalarType type) { return info(type).bytes; }
constexpr bool is_float(ScalarType type) { return info(type).kind == TypeClass::Float; }
constexpr bool is_signed(ScalarType type) { return info(type).kind == TypeClass::Signed; }
constexpr bool is_unsigned(ScalarType type) { return info(type).kind == TypeClass::Unsigned; }
constexpr bool is_integer(ScalarType type) { return is_signed(type) || is_unsigned(type); }

/// The type of that class and size, which must exist.
constexpr ScalarType scalar_type(TypeClass kind, int bytes) {
  std::size_t index = 0;
  while (scalar_types[index].kind != kind || scalar_types[index].bytes != bytes) ++index;
  return static_cast<ScalarType>(index);
}

template <Element T>
inline constexpr ScalarType scalar_type_of = scalar_type(std::same_as<T, bool>    ? TypeClass::Bool
                                                         : std::floating_point<T> ? TypeClass::Float
                                                         : std::is_signed_v<T>    ? TypeClass::Signed
                                                                                  : TypeClass::Unsigned,
                                                         sizeof(T));

/// A value of any element type: its bytes, extended with zeros.
using Bits = std::uint64_t;

template <class T>
using UnsignedLike =
    std::conditional_t<sizeof(T) == 1, std::uint8_t,
                       std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                          std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <Element T>
constexpr Bits to_bits(T value) {
  return std::bit_cast<UnsignedLike<T>>(value);
}

template <Element T>
constexpr T from_bits(Bits bits) {
  return std::bit_cast<T>(static_cast<UnsignedLike<T>>(bits));
}

/// Calls `visitor` with a zero of the C++ type that `type` names.
template <class Visitor>
constexpr decltype(auto) with_type(ScalarType type, Visitor&& visitor) {
  switch (type) {
    case ScalarType::Bool: return visitor(bool{});
    case ScalarType::I8: return visitor(std::int8_t{});
    case ScalarType::I16: return visitor(std::int16_t{});
    case ScalarType::I32: return visitor(std::int32_t{});
    case ScalarType::I64: return visitor(std::int64_t{});
    case ScalarType::U8: return visitor(std::uint8_t{});
    case ScalarType::U16: return visitor(std::uint16_t{});
    case ScalarType::U32: return visitor(std::uint32_t{});
    case ScalarType::U64: return visitor(std::uint64_t{});
    case ScalarType::F32: return visitor(float{});
    case ScalarType::F64: break;
  }
  return visitor(double{});
}

}  // namespace detail
}  // namespace skel
