#pragma once

#include <initializer_list>
#include <limits>
#include <span>

#include "compiler/ir/builder.hpp"

// What the expansions of float functions share. All of it serves both `float` and `double`.
namespace skel::math {

using ir::Opcode;
using ir::Value;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline bool is_single(Value x) { return x.type() == ScalarType::F32; }
inline int width(Value x) { return 8 * size_of(x.type()); }
inline int fraction_bits(Value x) { return is_single(x) ? 23 : 52; }
inline int exponent_bias(Value x) { return is_single(x) ? 127 : 1023; }
double two_to(int exponent);
inline double smallest_normal(Value x) { return two_to(1 - exponent_bias(x)); }

/// A polynomial's coefficients, or the parts that sum to a constant, for each float type.
struct Numbers {
  std::initializer_list<double> f32;
  std::initializer_list<double> f64;

  std::span<const double> of(Value x) const { return is_single(x) ? f32 : f64; }
};

inline Value abs(Value x) { return unary(Opcode::Abs, x); }
inline Value sqrt(Value x) { return unary(Opcode::Sqrt, x); }
inline Value trunc(Value x) { return unary(Opcode::Trunc, x); }
inline Value copy_sign(Value magnitude, Value sign) { return binary(Opcode::CopySign, magnitude, sign); }

// The builder's `fma` and `select`, for literal operands.
inline Value fma(Value a, Value b, double c) { return ir::fma(a, b, a.like(c)); }
inline Value fma(Value a, double b, Value c) { return ir::fma(a, a.like(b), c); }
inline Value fma(Value a, double b, double c) { return ir::fma(a, a.like(b), a.like(c)); }
Value select(Value condition, ir::Literal auto a, Value b) { return ir::select(condition, b.like(a), b); }
Value select(Value condition, Value a, ir::Literal auto b) { return ir::select(condition, a, a.like(b)); }

// These keep a NaN, and are one x86 instruction a bound, which `Min` and `Max` are not.
inline Value at_most(Value x, double high) { return select(x > high, high, x); }
inline Value at_least(Value x, double low) { return select(x < low, low, x); }
inline Value clamp(Value x, double low, double high) { return at_most(at_least(x, low), high); }

/// The unsigned integer with the bits of `x`.
inline Value bits_of(Value x) { return bit_cast(scalar_type(TypeClass::Unsigned, size_of(x.type())), x); }
inline Value float_of(Value bits) {
  return bit_cast(scalar_type(TypeClass::Float, size_of(bits.type())), bits);
}
/// Whether the sign bit is set.
inline Value sign_bit(Value x) { return bit_cast(scalar_type(TypeClass::Signed, size_of(x.type())), x) < 0; }
/// Negates `x` where the top bit of the integer `bits` is set.
inline Value flip_sign(Value x, Value bits) {
  return float_of(bits_of(x) ^ (bits & (Bits{1} << (width(x) - 1))));
}
/// `copy_sign` for a `size` whose sign bit is clear, in fewer instructions.
inline Value with_sign_of(Value size, Value x) { return flip_sign(size, bits_of(x)); }

/// By Horner's rule, which takes the fewest instructions.
Value polynomial(Value x, const Numbers& coefficients);
/// By Horner's rule on the odd and even terms apart: half the latency, but a little more rounding.
Value shallow_polynomial(Value x, const Numbers& coefficients);

/// A small integer, both as a float and in the low bits of a word. Adding a large constant rounds a float and
/// gives both at once, whereas conversions are slow on GPUs and, for 64 bits, absent from AVX2.
struct Rounded {
  Value value;
  Value bits;
};

/// The integer nearest to `x * factor`. Its `bits` have `offset` added.
Rounded round_product(Value x, double factor, int offset = 0);

/// The power of two whose biased exponent is in the low bits of `bits`.
Value power_of_two(Value bits);

/// `significand * 2^exponent`, where the significand is within a factor of sqrt(2) of 1.
struct Decomposed {
  Value significand;
  Value exponent;
};

/// For a positive, normal `x`. Any other gives some significand in range, and some finite exponent.
Decomposed decompose_normal(Value x);
/// Also for a denormal `x`.
Decomposed decompose(Value x);

/// A number as a sum whose tail is the smaller part.
struct Sum {
  Value head;
  Value tail;
};

/// `a + b` and its rounding error, if `a` is zero or no smaller than `b`.
Sum exact_sum(Value a, Value b);
/// `a * b` and its rounding error.
Sum exact_product(Value a, Value b);

}  // namespace skel::math
