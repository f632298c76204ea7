#include "compiler/api/reproducible.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/graph/bins.hpp"
#include "compiler/graph/record.hpp"

namespace skel::api::reproducible {
namespace {

namespace bins = graph::bins;

Elements shifted_left(const Elements& x, const Elements& count) {
  return Elements::apply(Op::ShiftLeft, x, count);
}

Elements power_of_two(ScalarType type, const Elements& biased_exponent) {
  const bins::Format format(type);
  const Elements wide = biased_exponent.as(format.integer);
  return shifted_left(wide, wide.like(format.mantissa_bits)).reinterpreted(type);
}

/// The leading bits of a long two's complement number, rounded to odd, so that rounding them again to a
/// float gives the nearest to the whole number.
struct Significand {
  /// Takes in as many of the next `length` bits as there is room for.
  void append(const Elements& next, int length) {
    constexpr int room = 60;
    const bins::Format gauge(ScalarType::F32);
    const Elements size = bits.as(ScalarType::F32).reinterpreted(gauge.integer) & gauge.magnitude_mask();
    const Elements free = size.like(room + gauge.bias) - (size >> gauge.mantissa_bits);
    const Elements taken = minimum(maximum(free, 0), length).as(ScalarType::I64);
    const Elements left = taken.like(length) - taken;
    const Elements kept = next >> left;
    const Elements is_inexact = shifted_left(kept, left) < next;
    bits = shifted_left(bits, taken) | kept | is_inexact.as(ScalarType::I64);
    fraction_bits = fraction_bits + taken;
  }

  Elements bits;
  Elements fraction_bits = bits.like(0);
};

Elements finite_value(ScalarType type, const Elements& top, std::vector<Elements> limbs) {
  const Elements width = top.like(bins::width);
  const Elements digit_mask = top.like((1 << bins::width) - 1);
  for (std::size_t k = limbs.size() - 1; k > 0; --k) {
    limbs[k - 1] = limbs[k - 1] + (limbs[k] >> width);
    limbs[k] = limbs[k] & digit_mask;
  }
  Significand significand{limbs[0]};
  for (std::size_t k = 1; k < limbs.size(); k += 2) {
    if (k + 1 < limbs.size())
      significand.append(shifted_left(limbs[k], width) | limbs[k + 1], 2 * bins::width);
    else
      significand.append(limbs[k], bins::width);
  }
  // Both products are exact, unless the second overflows: a sum that is denormal has few enough bits.
  const Elements in_units = significand.bits.as(type) *
                            power_of_two(type, top.like(bins::Format(type).bias) - significand.fraction_bits);
  return in_units * power_of_two(type, top * width + 1);
}

}  // namespace

bool applies_to(ScalarType type) { return is_float(type) && current_math() == Math::reproducible; }

void check_count(std::string_view operation, Extent terms) {
  if (terms.hint() > bins::most_terms)
    fail<ShapeError>(operation, "a reproducible sum takes at most {} terms, not {}", bins::most_terms,
                     terms.hint());
}

Handle sum(const Handle& x, graph::AxisSet axes) {
  Extent terms = 1;
  for (int axis = 0; axis < x->shape.rank(); ++axis)
    if (graph::contains(axes, axis)) terms *= x->shape[axis].hint();
  check_count("sum", terms);
  return rounded(x->type, graph::binned_sum({&x, 1}, axes)).handle();
}

Elements top_of(const Elements& x) {
  const bins::Format format(x.type());
  const Elements exponent =
      ((x.reinterpreted(format.integer) & format.magnitude_mask()) >> format.mantissa_bits)
          .as(ScalarType::I32);
  return select(Elements::apply(Op::IsFinite, x),
                (exponent * bins::reciprocal_of_width) >> bins::reciprocal_shift,
                exponent.like(bins::infinite_top));
}

std::vector<Handle> digits_of(const Elements& x, const Elements& top) {
  const bins::Format format(x.type());
  const Elements is_finite = top < bins::infinite_top;
  const Elements infinity = x.with_bits(format.infinity());
  Elements rest = x * power_of_two(x.type(), top.like(2 * format.bias) - top * bins::width);
  std::vector<Handle> digits;
  for (int limb = 0; limb < format.limbs; ++limb) {
    const Elements rounder = x.with_bits(format.rounder(limb));
    const Elements sum = rest + rounder;
    Elements digit = sum.reinterpreted(format.integer) - rounder.reinterpreted(format.integer);
    if (limb < 2) {
      const Elements stays_within = limb == 0 ? x < infinity : Elements::apply(Op::Neg, x) < infinity;
      digit = select(is_finite, digit, Elements::apply(Op::Not, stays_within).as(format.integer));
    }
    digits.push_back(digit.as(ScalarType::I64).handle());
    rest = rest - (sum - rounder);
  }
  return digits;
}

Elements rounded(ScalarType type, std::span<const Handle> state) {
  const bins::Format format(type);
  const Elements top = state[0];
  const Elements finite = finite_value(type, top, {state.begin() + 1, state.end()});
  const Elements infinity = finite.with_bits(format.infinity());
  const Elements nan = finite.with_bits(format.infinity() | (format.infinity() >> 1));
  const Elements zero = top.like(0);
  const Elements infinite =
      select(equal(Elements(state[2]), zero), infinity,
             select(equal(Elements(state[1]), zero), Elements::apply(Op::Neg, infinity), nan));
  return select(top < bins::infinite_top, finite, infinite);
}

}  // namespace skel::api::reproducible
