#include <numbers>
#include <vector>

#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

/// A positive angle as `quadrant * pi / 2 + r`. Only the quadrant's two low bits mean anything.
struct Angle {
  Value quadrant;
  Value r;
};

ir::MemoryId two_over_pi_table(Value x) {
  const auto& words = coefficients::two_over_pi;
  if (!is_single(x)) return x.builder().table(ScalarType::U64, {words.begin(), words.end()});
  std::vector<Bits> halves(8);
  for (std::size_t i = 1; i < halves.size(); ++i)
    halves[i] = static_cast<std::uint32_t>(words[(i + 1) / 2] >> (i % 2 * 32));
  return x.builder().table(ScalarType::U32, std::move(halves));
}

/// `a * 2 / pi` modulo 4, in fixed point with two integer bits, as a high and a low word.
///
/// This is Payne and Hanek's method: the exponent selects the three words of 2 / pi that matter, since
/// earlier bits add whole turns and later ones too little.
std::array<Value, 2> quarter_turns(Value a) {
  const int word = width(a);
  const int fraction = fraction_bits(a);
  const Value significand = (bits_of(a) & ((Bits{1} << fraction) - 1)) | (Bits{1} << fraction);
  const Value first_bit = (bits_of(a) >> fraction) - (exponent_bias(a) + fraction + 2 - word);
  const Value index = convert(ScalarType::I32, first_bit >> std::countr_zero(static_cast<unsigned>(word)));
  const Value shift = first_bit & (word - 1);

  const ir::MemoryId table = two_over_pi_table(a);
  const auto window = [&](int i) {
    const Value high = a.builder().load(table, index, i) << shift;
    return high | (a.builder().load(table, index, i + 1) >> 1 >> (shift ^ (word - 1)));
  };
  const Value middle = significand * window(1);
  const Value low = middle + binary(Opcode::MulHigh, significand, window(2));
  const Value high = significand * window(0) + binary(Opcode::MulHigh, significand, window(1));
  return {high + convert(high.type(), low < middle), low};
}

Angle reduce_huge(Value a) {
  const int word = width(a);
  const int half = word / 2;
  const auto [high, low] = quarter_turns(a);
  const Value quadrant = (high + (Bits{1} << (word - 3))) >> (word - 2);
  const ScalarType signed_word = scalar_type(TypeClass::Signed, word / 8);
  const Value rest = bit_cast(signed_word, high - (quadrant << (word - 2)));

  // Half words convert exactly, and summing them from the top is exact for as long as they cancel.
  const Bits mask = (Bits{1} << half) - 1;
  const auto digit = [&](Value bits, int place) {
    return convert(a.type(), bit_cast(signed_word, bits)) * two_to(2 - place * half);
  };
  Value head = digit(rest >> half, 1);
  Value tail = a * 0;  // NaN for an infinite angle.
  for (const Value next : {digit(high & mask, 2), digit(low >> half, 3), digit(low & mask, 4)}) {
    const Sum sum = exact_sum(head, next);
    head = sum.head;
    tail = tail + sum.tail;
  }
  const std::span<const double> half_pi = coefficients::half_pi.of(a);
  return {quadrant, fma(head, half_pi[0], fma(tail, half_pi[0], head * half_pi[1]))};
}

Angle reduce(Value x) {
  const Value a = abs(x);
  const Rounded n = round_product(a, 2 * std::numbers::inv_pi);
  const ir::Variable quadrant(n.bits);
  const ir::Variable r(subtract_quarter_turns(a, n.value));
  const auto replace = [&] {
    const Angle angle = reduce_huge(a);
    quadrant.set(angle.quadrant);
    r.set(angle.r);
  };
  // Past these limits, subtracting the third part of pi / 2 adds a rounding that `tan` cannot afford.
  x.builder().when(a > two_to(is_single(x) ? 17 : 30), replace, ir::Hint::Unlikely);
  return {quadrant.get(), r.get()};
}

Value reduced_sin(Value r) {
  const Value square = r * r;
  return fma(r * square, polynomial(square, coefficients::sin), r);
}

Value reduced_cos(Value r) {
  const Value square = r * r;
  return fma(square, polynomial(square, coefficients::cos), 1);
}

/// Moves one of the quadrant's bits to the top, where both a sign and an x86 blend want it.
Value bit_on_top(Value quadrant, int bit) { return quadrant << (width(quadrant) - 1 - bit); }

Value is_odd(Value quadrant) { return sign_bit(bit_on_top(quadrant, 0)); }

}  // namespace

Value subtract_quarter_turns(Value x, Value n) {
  for (const double part : coefficients::half_pi.of(x)) x = fma(n, -part, x);
  return x;
}

Value sin(Value x) {
  const auto [quadrant, r] = reduce(x);
  const Value sine = reduced_sin(r);
  const Value size = select(is_odd(quadrant), reduced_cos(r), sine);
  return flip_sign(size, bit_on_top(quadrant, 1) ^ bits_of(x));
}

Value cos(Value x) {
  const auto [quadrant, r] = reduce(x);
  const Value sine = reduced_sin(r);
  const Value size = select(is_odd(quadrant), sine, reduced_cos(r));
  return flip_sign(size, bit_on_top(quadrant + 1, 1));
}

Value tan(Value x) {
  const auto [quadrant, r] = reduce(x);
  const Value sine = reduced_sin(r);
  const Value cosine = reduced_cos(r);
  const Value odd = is_odd(quadrant);
  return flip_sign(select(odd, cosine, sine) / select(odd, sine, cosine),
                   bit_on_top(quadrant, 0) ^ bits_of(x));
}

}  // namespace skel::math
