#include "compiler/schedule/binned.hpp"

#include "compiler/graph/bins.hpp"

namespace skel::schedule::binned {
namespace {

namespace bins = graph::bins;
using ir::Value;

/// The same state with a top that is no lower.
State raised(std::span<const Value> from, Value top) {
  State state(from.begin(), from.end());
  const int limbs = static_cast<int>(state.size()) - 1;
  const Value rise = min(top - state[0], limbs);
  for (int step = 1; step <= limbs; step *= 2) {
    const Value moves = not_equal(rise & step, 0);
    for (int k = limbs; k >= 1; --k)
      state[k] = select(moves, k > step ? state[k - step] : state[k].like(0), state[k]);
  }
  state[0] = top;
  return state;
}

struct Extremes {
  /// The bits of the greatest magnitude.
  Value peak;
  /// Whether a term is NaN or the infinity of that sign.
  Value reaches_up;
  Value reaches_down;
};

/// The greatest bits as signed numbers are those of the largest positive term, if there is one, and as
/// unsigned numbers those of the largest negative term.
Extremes find_extremes(const bins::Format& format, std::span<const Value> terms) {
  const ScalarType natural = scalar_type(TypeClass::Unsigned, size_of(format.integer));
  Value positive = bit_cast(format.integer, terms.front());
  Value negative = bit_cast(natural, terms.front());
  for (const Value term : terms.subspan(1)) {
    positive = max(positive, bit_cast(format.integer, term));
    negative = max(negative, bit_cast(natural, term));
  }
  const Value peak = max(positive, bit_cast(format.integer, negative) & format.magnitude_mask());
  const Value has_nan = peak > format.infinity();
  const Bits minus_infinity = static_cast<Bits>(format.magnitude_mask()) + 1 + format.infinity();
  return {peak, has_nan | equal(positive, format.infinity()), has_nan | equal(negative, minus_infinity)};
}

}  // namespace

State empty(ir::Builder& builder, std::size_t words) {
  State state(words, builder.constant(ScalarType::I64, 0));
  state[0] = builder.constant(ScalarType::I32, 0);
  return state;
}

State merge(std::span<const Value> a, std::span<const Value> b) {
  const Value top = max(a[0], b[0]);
  State state = raised(a, top);
  const State other = raised(b, top);
  for (std::size_t k = 1; k < state.size(); ++k) state[k] = state[k] + other[k];
  return state;
}

State add(std::span<const Value> state, std::span<const Value> terms) {
  if (terms.empty()) return {state.begin(), state.end()};
  if (terms.size() > longest_run)
    return add(add(state, terms.first(longest_run)), terms.subspan(longest_run));
  ir::Builder& builder = terms.front().builder();
  const ScalarType real = terms.front().type();
  const bins::Format format(real);

  const Extremes extremes = find_extremes(format, terms);
  const Value exponent = convert(ScalarType::I32, extremes.peak >> format.mantissa_bits);
  const Value own_top = select(extremes.peak < format.infinity(),
                               (exponent * bins::reciprocal_of_width) >> bins::reciprocal_shift,
                               exponent.like(bins::infinite_top));
  const Value top = max(state[0], own_top);
  const Value scale = bit_cast(real, convert(format.integer, (2 * format.bias) - (top * bins::width))
                                         << format.mantissa_bits);

  // These sums wrap, and the rounders' bits are taken out of them beforehand.
  std::vector<Value> sums;
  sums.reserve(format.limbs);
  for (int limb = 0; limb < format.limbs; ++limb)
    sums.push_back(top.like(static_cast<std::int32_t>(0 - (terms.size() * format.rounder(limb)))));
  for (const Value term : terms) {
    Value rest = term * scale;
    for (int limb = 0; limb < format.limbs; ++limb) {
      const Value rounder = builder.bits(real, format.rounder(limb));
      const Value rounded = rest + rounder;
      sums[limb] = sums[limb] + convert(ScalarType::I32, bit_cast(format.integer, rounded));
      rest = rest - (rounded - rounder);
    }
  }
  const Value is_infinite = equal(top, bins::infinite_top);
  sums[0] = select(is_infinite, convert(ScalarType::I32, extremes.reaches_up), sums[0]);
  sums[1] = select(is_infinite, convert(ScalarType::I32, extremes.reaches_down), sums[1]);

  State result = raised(state, top);
  for (int limb = 0; limb < format.limbs; ++limb)
    result[1 + limb] = result[1 + limb] + convert(ScalarType::I64, sums[limb]);
  return result;
}

}  // namespace skel::schedule::binned
