#pragma once

#include <cstdint>

#include "runtime/vocabulary.hpp"

// The state of a float sum that does not depend on the order of its terms. It follows Ahrens, Demmel and
// Nguyen, "Algorithms for Efficient Reproducible Floating Point Summation" (ACM TOMS, 2020), but keeps
// integers, which need no renormalising.
//
// The exponent range is cut into fixed *bins* of 23 bits. A term is a sum of one signed *digit* for each bin,
// found by rounding what is left of it to that bin's unit, from the top down, with ties to even. The state is
// the highest bin that any term reaches, its *top*, and then the *limbs*: the sums of the digits in that bin
// and in the next few below. Nothing carries between limbs, so a limb that falls off the end when the top
// rises leaves no trace. All zeros is the state of no terms.
namespace skel::graph::bins {

inline constexpr int width = 23;

/// A digit is at most 2^22, so this many terms cannot overflow a limb, even with carries added.
inline constexpr std::int64_t most_terms = std::int64_t{1} << 40;

/// The top once a term is not finite. Then the first limb is 0 unless some term was +inf or NaN, and the
/// second likewise for -inf or NaN. The others mean nothing.
inline constexpr int infinite_top = 127;

/// A term's top is its biased exponent divided by `width`, which is this product, shifted.
inline constexpr int reciprocal_of_width = 2850;
inline constexpr int reciprocal_shift = 16;

/// What depends on the type of the terms.
struct Format {
  constexpr explicit Format(ScalarType real)
      : integer(scalar_type(TypeClass::Signed, size_of(real))),
        mantissa_bits(real == ScalarType::F32 ? 23 : 52),
        bias(real == ScalarType::F32 ? 127 : 1023),
        limbs(real == ScalarType::F32 ? 4 : 5) {}

  constexpr int words() const { return 1 + limbs; }
  constexpr std::int64_t infinity() const { return std::int64_t{2 * bias + 1} << mantissa_bits; }
  constexpr std::int64_t magnitude_mask() const { return infinity() | (infinity() - 1); }

  // A term is first scaled by 2^(bias - width * top), after which the top bin's unit is 2.

  /// The bits of the number that, added to what is left of a scaled term, rounds it to the limb's unit. The
  /// digit is then the difference between the bits of that sum and these.
  constexpr std::int64_t rounder(int limb) const {
    const std::int64_t exponent = bias + mantissa_bits + 1 - (width * limb);
    return ((2 * exponent) + 1) << (mantissa_bits - 1);
  }

  /// The type of a term's bits.
  ScalarType integer;
  int mantissa_bits;
  int bias;
  int limbs;
};

}  // namespace skel::graph::bins
