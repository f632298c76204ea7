#include "skel/random.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "compiler/api/number.hpp"
#include "compiler/graph/record.hpp"
#include "runtime/api/device_access.hpp"

// The seed is the key of Philox4x32-10, and the user's counter is the low half of its counter.
namespace skel::detail::untyped {
namespace {

using api::Elements;
using api::Whole;

/// The high half of the counter. It makes the distributions independent, even with one seed.
enum class Stream : std::uint8_t { Uniform, Normal, NormalAngle, Integers, IntegersLow };

constexpr std::int64_t low_word = 0xFFFFFFFF;

class Source {
 public:
  Source(const Elements& seed, const Elements& counter)
      : seed_(seed.as(ScalarType::U64)), counter_(counter.as(ScalarType::U64)) {}

  Elements draw(Stream stream) const {
    return Elements::apply(Op::Philox, ScalarType::U64, {counter_, seed_.like(index_of(stream)), seed_});
  }

 private:
  Elements seed_;
  Elements counter_;
};

Source source_for(const char* operation, const Shape& shape, std::uint64_t seed) {
  api::checked_bytes(operation, shape, ScalarType::U64);
  runtime::Device& device = api::runtime_device();
  return {graph::constant(ScalarType::U64, seed, {}, device),
          graph::reshape(graph::iota(ScalarType::U64, 0, {shape.size()}, device), shape)};
}

Elements real_like(const Elements& model, double value) {
  return model.with_bits(model.type() == ScalarType::F64
                             ? to_bits(value)
                             : round_to_float(ScalarType::F64, to_bits(value), model.type()));
}

Elements scaled(const Elements& x, double factor) { return x * real_like(x, factor); }

Elements multiply_add(const Elements& a, const Elements& b, double c) {
  return Elements::apply(Op::Fma, a.type(), {a, b, real_like(a, c)});
}

/// The low `count` bits, as a whole number of the float type.
Elements low_bits(const Elements& word, int count, ScalarType type) {
  const Elements integer = word.as(count < 32 ? ScalarType::I32 : ScalarType::I64);
  return (integer & integer.with_bits((Bits{1} << count) - 1)).as(type);
}

Elements uniform(const Source& source, ScalarType type) {
  const Elements word = source.draw(Stream::Uniform);
  const int digits = format_of(type).fraction_bits + 1;
  return scaled(low_bits(word, digits, working_type(type)), std::ldexp(1.0, -digits));
}

/// Taylor's series for `sin(pi / 2 * x)`, which needs no range reduction for x in [-1, 1].
Elements quarter_sine(const Elements& x) {
  static constexpr auto coefficients = [] {
    constexpr double angle = std::numbers::pi / 2;
    std::array<double, 11> terms{angle};
    for (std::size_t k = 1; k < terms.size(); ++k)
      terms[k] = -terms[k - 1] * angle * angle / static_cast<double>(2 * k * (2 * k + 1));
    return terms;
  }();
  std::size_t term = x.type() == ScalarType::F32 ? 6 : coefficients.size();
  const Elements square = x * x;
  Elements sum = real_like(x, coefficients[--term]);
  while (term > 0) sum = multiply_add(sum, square, coefficients[--term]);
  return sum * x;
}

/// Box and Muller, "A Note on the Generation of Random Normal Deviates" (1958). The sine of half a turn has
/// the distribution of that of a whole one.
Elements normal(const Source& source, ScalarType type) {
  const bool is_single = type == ScalarType::F32;
  const double unit = is_single ? 0x1p-31 : 0x1p-63;
  const Elements word = source.draw(Stream::Normal);
  const Elements steps = low_bits(word, is_single ? 31 : 63, type);
  // In (0, 1], so that its logarithm is finite.
  const Elements chance = multiply_add(steps, real_like(steps, unit), is_single ? 0x1p-32 : 0x1p-64);
  const Elements radius = Elements::apply(Op::Sqrt, scaled(Elements::apply(Op::Log, chance), -2));
  const Elements turn =
      is_single ? (word >> 32).as(ScalarType::I32) : source.draw(Stream::NormalAngle).as(ScalarType::I64);
  return radius * quarter_sine(scaled(turn.as(type), unit));
}

Handle sample(RandomLaw distribution, ScalarType type, const Source& source) {
  const MathScope same_bits{Math::precise};
  const bool is_uniform = distribution == RandomLaw::Uniform;
  return (is_uniform ? uniform(source, type) : normal(source, working_type(type))).as(type).handle();
}

/// The upper half of the 128-bit product, for a factor below 2^32 or for any.
Elements short_high_product(const Elements& word, const Elements& factor) {
  return ((word >> 32) * factor + ((word & low_word) * factor >> 32)) >> 32;
}

Elements high_product(const Elements& word, Bits factor) {
  const Elements low = word.with_bits(factor & low_word);
  const Elements high = word.with_bits(factor >> 32);
  const Elements inner = (word >> 32) * low + ((word & low_word) * low >> 32);
  const Elements outer = (word & low_word) * high + (inner & low_word);
  return (word >> 32) * high + (inner >> 32) + (outer >> 32);
}

/// Scales a random fraction with at least 32 bits more than `count`, which bounds the bias by 2^-32.
Elements below(Whole count, const Source& source) {
  if (count == Whole{1} << 64) return source.draw(Stream::Integers);
  const Elements word = source.draw(Stream::Integers);
  const Elements factor = word.with_bits(static_cast<Bits>(count));
  if (count <= Whole{1} << 32) return short_high_product(word, factor);
  const Elements rest = word * factor;
  const Elements carries =
      rest + high_product(source.draw(Stream::IntegersLow), static_cast<Bits>(count)) < rest;
  return high_product(word, static_cast<Bits>(count)) + carries.as(ScalarType::U64);
}

}  // namespace

Handle random(const char* operation, RandomLaw distribution, ScalarType type, const Shape& shape,
              std::uint64_t seed) {
  return sample(distribution, type, source_for(operation, shape, seed));
}

Handle random_at(RandomLaw distribution, ScalarType type, const Handle& seed, const Handle& counter) {
  return sample(distribution, type, {seed, counter});
}

Handle random_integers(ScalarType type, const Shape& shape, Number low, Number high, std::uint64_t seed) {
  constexpr const char* operation = "random::integers";
  const auto first = api::value_as<Whole>(low);
  const auto end = api::value_as<Whole>(high);
  if (first >= end) api::fail<Error>(operation, "[{}, {}) is empty; high must exceed low", first, end);
  if (const api::WholeRange range(type); first < range.lowest || end - 1 > range.highest)
    api::fail<Error>(operation, "[{}, {}) does not fit {}; name a type that holds it", first, end,
                     api::cpp_name(type));
  const Elements offset = below(end - first, source_for(operation, shape, seed));
  return (offset + offset.with_bits(static_cast<Bits>(first))).as(type).handle();
}

}  // namespace skel::detail::untyped
