#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "skel/error.hpp"
#include "skel/half.hpp"

namespace skel {

namespace detail {

template <class T>
concept BuiltInFloat = std::same_as<T, float> || std::same_as<T, double>;

/// The element types that C++ itself has.
template <class T>
concept BuiltIn =
    BuiltInFloat<T> || (std::integral<T> && sizeof(T) <= 8 && std::same_as<T, std::remove_cv_t<T>>);

template <class T>
concept NarrowFloat = std::same_as<T, half> || std::same_as<T, bfloat16>;

template <class T>
concept RealFloat = BuiltInFloat<T> || NarrowFloat<T>;

template <class T>
inline constexpr bool is_complex_class = false;
// It is known by its members, since <complex> is slow to compile.
template <template <class> class Class, BuiltInFloat Part>
  requires requires(const Class<Part>& z) {
    { z.imag() } -> std::same_as<Part>;
    requires sizeof z == 2 * sizeof(Part);
  }
inline constexpr bool is_complex_class<Class<Part>> = true;

/// `std::complex<float>` or `std::complex<double>`.
template <class T>
concept Complex = is_complex_class<T>;

template <class T>
concept RealElement = BuiltIn<T> || NarrowFloat<T>;

}  // namespace detail

/// A type that an array can hold.
template <class T>
concept Element = detail::RealElement<T> || detail::Complex<T>;

namespace detail {

/// Users' binaries and stored plans hold these values: only append.
// clang-format off
enum class ScalarType : std::uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, F16, BF16, C64, C128 };
// clang-format on

inline constexpr std::size_t built_in_type_count = static_cast<std::size_t>(ScalarType::F64) + 1;

enum class TypeClass : std::uint8_t { Bool, Signed, Unsigned, Float, Half, BFloat, Complex };

struct ScalarTypeInfo {
  std::string_view name;
  TypeClass kind;
  int bytes;
};

inline constexpr std::array<ScalarTypeInfo, 15> scalar_types{{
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
    {"f16", TypeClass::Half, 2},
    {"bf16", TypeClass::BFloat, 2},
    {"c64", TypeClass::Complex, 8},
    {"c128", TypeClass::Complex, 16},
}};

constexpr const ScalarTypeInfo& info(ScalarType type) { return scalar_types[static_cast<std::size_t>(type)]; }
constexpr std::string_view name_of(ScalarType type) { return info(type).name; }
constexpr int size_of(ScalarType type) { return info(type).bytes; }
/// Devices compute in these. Other types are stored and moved, and their operations are put in terms of
/// these.
constexpr bool is_built_in(ScalarType type) { return type <= ScalarType::F64; }
/// `float` or `double`.
constexpr bool is_float(ScalarType type) { return info(type).kind == TypeClass::Float; }
constexpr bool is_signed(ScalarType type) { return info(type).kind == TypeClass::Signed; }
constexpr bool is_unsigned(ScalarType type) { return info(type).kind == TypeClass::Unsigned; }
constexpr bool is_integer(ScalarType type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_narrow_float(ScalarType type) {
  return type == ScalarType::F16 || type == ScalarType::BF16;
}
constexpr bool is_complex(ScalarType type) { return info(type).kind == TypeClass::Complex; }

/// That of a complex number's parts. Any other type is its own.
constexpr ScalarType part_type(ScalarType type) {
  return type == ScalarType::C64 ? ScalarType::F32 : type == ScalarType::C128 ? ScalarType::F64 : type;
}
/// The built-in type in which operations on `type` are carried out.
constexpr ScalarType working_type(ScalarType type) {
  return is_narrow_float(type) ? ScalarType::F32 : part_type(type);
}

/// That of a float of any width, or of a complex number's parts.
constexpr FloatFormat format_of(ScalarType type) {
  if (is_narrow_float(type)) return type == ScalarType::F16 ? half::format : bfloat16::format;
  return part_type(type) == ScalarType::F32 ? float_format : double_format;
}

/// The type of that class and size, which must exist.
constexpr ScalarType scalar_type(TypeClass kind, int bytes) {
  std::size_t index = 0;
  while (scalar_types[index].kind != kind || scalar_types[index].bytes != bytes) ++index;
  return static_cast<ScalarType>(index);
}

template <Element T>
inline constexpr ScalarType scalar_type_of = scalar_type(std::same_as<T, bool>       ? TypeClass::Bool
                                                         : std::same_as<T, half>     ? TypeClass::Half
                                                         : std::same_as<T, bfloat16> ? TypeClass::BFloat
                                                         : Complex<T>                ? TypeClass::Complex
                                                         : std::floating_point<T>    ? TypeClass::Float
                                                         : std::is_signed_v<T>       ? TypeClass::Signed
                                                                                     : TypeClass::Unsigned,
                                                         sizeof(T));

/// As `part_type`.
template <class T>
using PartOf = typename std::conditional_t<Complex<T>, T, std::array<T, 1>>::value_type;

/// A value of a real type: its bytes, extended with zeros. For a complex type it gives the real part, and the
/// imaginary part is +0.
using Bits = std::uint64_t;

template <class T>
using UnsignedLike =
    std::conditional_t<sizeof(T) == 1, std::uint8_t,
                       std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                          std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <RealElement T>
constexpr Bits to_bits(T value) {
  return std::bit_cast<UnsignedLike<T>>(value);
}

template <RealElement T>
constexpr T from_bits(Bits bits) {
  return std::bit_cast<T>(static_cast<UnsignedLike<T>>(bits));
}

/// Calls `visitor` with a zero of the C++ type that `type` names, which is a built-in one.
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
    case ScalarType::F64: return visitor(double{});
    default: throw Error("internal error: this needs a built-in element type");
  }
}

}  // namespace detail
}  // namespace skel
