#include <numbers>
#include <utility>

#include "compiler/math/functions.hpp"

// Roots, `tanh` and the inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions"
// (1987), so the sign of a zero picks the side of a cut. No infinity is recovered from a product or a
// quotient that comes out as NaN.
namespace skel::math {
namespace {

using detail::Op;

/// Up to this size, a whole exponent is applied by squaring, as NumPy does.
constexpr int largest_multiplied_exponent = 100;

struct Complex {
  Value x;
  Value y;

  Value value() const { return make_complex(x, y); }
  Complex times_i() const { return {-y, x}; }
  Complex over_i() const { return {y, -x}; }
  Complex one() const { return {x.like(1), x.like(0)}; }
};

Complex parts_of(Value z) { return {real_part(z), imag_part(z)}; }

Complex operator*(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
Complex operator*(Complex z, double factor) { return {z.x * factor, z.y * factor}; }

/// Smith, "Algorithm 116: Complex Division" (1962), which squares nothing.
Complex operator/(Complex a, Complex b) {
  const Value is_flat = abs(b.x) >= abs(b.y);
  const Value large = select(is_flat, b.x, b.y);
  const Value small = select(is_flat, b.y, b.x);
  const Value ratio = select(equal(small, 0), small, small / large);
  const Value divisor = large + small * ratio;
  return {select(is_flat, a.x + a.y * ratio, a.x * ratio + a.y) / divisor,
          select(is_flat, a.y - a.x * ratio, a.y * ratio - a.x) / divisor};
}

Value is_zero(Complex z) { return equal(z.x, 0) & equal(z.y, 0); }
Value is_infinite(Value x) { return equal(abs(x), infinity); }

Complex sign(Complex z) {
  const Value size = select(is_zero(z), 1, hypot(z.x, z.y));
  return {z.x / size, z.y / size};
}

Complex sqrt(Complex z) {
  const Value larger = max(abs(z.x), abs(z.y));
  // An even power of two brings extreme parts to where their sum is finite and normal.
  const auto scale = [&](int exponent) {
    return select(larger > two_to(exponent_bias(z.x) - 3), two_to(-exponent),
                  select(larger < 4 * smallest_normal(z.x), two_to(exponent), z.x.like(1)));
  };
  const Value x = abs(z.x) * scale(64);
  const Value root = math::sqrt((x + hypot(x, z.y * scale(64))) * 0.5) * scale(-32);
  const Value major = select(is_infinite(z.y), infinity, root);
  const Value minor = select(is_infinite(z.y) | equal(major, 0), major, abs(z.y) / (major * 2));
  return {select(z.x < 0, minor, major), copy_sign(select(z.x < 0, major, minor), z.y)};
}

Complex exp(Complex z) {
  // The parts may be finite where e^x is not.
  const Value is_large = z.x > exponent_bias(z.x) * 0.69;
  const Value first = math::exp(select(is_large, z.x * 0.5, z.x));
  const Value second = select(is_large, first, 1);
  return {first * cos(z.y) * second, select(equal(z.y, 0), z.y, first * sin(z.y) * second)};
}

Complex log(Complex z) {
  const Value large = max(abs(z.x), abs(z.y));
  const Value small = min(abs(z.x), abs(z.y));
  const Value is_near_circle = (large > 0.5) & (large < 2);
  const Value ratio = select((large > 0) & (large < infinity), small / large, 0);
  const Value excess = select(is_near_circle, fma(small, small, fma(large, large, -1)), ratio * ratio);
  return {fma(log1p(excess), 0.5, math::log(select(is_near_circle, 1, large))), atan2(z.y, z.x)};
}

Complex sinh(Complex z) {
  return {math::sinh(z.x) * cos(z.y), select(equal(z.y, 0), z.y, math::cosh(z.x) * sin(z.y))};
}

Complex cosh(Complex z) {
  // The sign of a NaN differs between devices, so it must not reach a zero.
  const Value zero = select(equal(z.x, z.x), with_sign_of(z.y, z.x), z.y);
  return {math::cosh(z.x) * cos(z.y), select(equal(z.y, 0), zero, math::sinh(z.x) * sin(z.y))};
}

Complex tanh(Complex z) {
  const Value t = tan(z.y);
  const Value s = math::sinh(z.x);
  const Value beta = fma(t, t, 1);
  const Value divisor = fma(beta * s, s, 1);
  const Value is_saturated = abs(z.x) > fraction_bits(z.x) * 0.4;
  return {select(is_saturated, copy_sign(s.like(1), s), beta * math::sqrt(fma(s, s, 1)) * s / divisor),
          select(is_saturated, t / beta / s / s, t / divisor)};
}

Value asinh(Value x) {
  const Value size = abs(x);
  const Value growth = select(size < infinity, size / (hypot(size, x.like(1)) + 1), 1);
  return copy_sign(log1p(fma(size, growth, size)), x);
}

/// The roots of 1 - z and of 1 + z.
std::pair<Complex, Complex> roots_beside_one(Complex z) {
  return {sqrt({1 - z.x, -z.y}), sqrt({1 + z.x, z.y})};
}

Complex asin(Complex z) {
  const auto [below, above] = roots_beside_one(z);
  return {atan2(z.x, (below * above).x), asinh(below.x * above.y - below.y * above.x)};
}

Complex acos(Complex z) {
  const auto [below, above] = roots_beside_one(z);
  return {atan2(below.x, above.x) * 2, asinh(above.x * below.y - above.y * below.x)};
}

Complex atanh(Complex z) {
  const Value x = abs(z.x);
  const Value distance = hypot(1 - x, z.y);
  return {copy_sign(log1p(x / distance / distance * 4) * 0.25, z.x),
          atan2(z.y, fma(-z.y, z.y, (1 - x) * (1 + x)) * 0.5) * 0.5};
}

/// The first factor is not multiplied by 1, so that a square has the bits of `z * z`.
Complex whole_power(Complex z, Value exponent) {
  const ir::Variable remaining(convert(ScalarType::I32, abs(exponent)));
  const ir::Variable square(z.value());
  const ir::Variable product(z.one().value());
  const ir::Variable has_factor(z.x.builder().constant(ScalarType::Bool, false));
  const auto step = [&] {
    const Complex factor = parts_of(square.get());
    const Value is_taken = equal(remaining.get() & 1, 1);
    const Value taken = select(has_factor.get(), (parts_of(product.get()) * factor).value(), factor.value());
    product.set(select(is_taken, taken, product.get()));
    has_factor.set(has_factor.get() | is_taken);
    square.set((factor * factor).value());
    remaining.set(remaining.get() >> 1);
  };
  z.x.builder().loop([&] { return remaining.get() > 0; }, step);
  z.x.builder().when(exponent < 0, [&] { product.set((z.one() / parts_of(product.get())).value()); });
  return parts_of(product.get());
}

Value pow(Complex z, Complex w) {
  const Value is_whole = equal(w.y, 0) & equal(trunc(w.x), w.x) & (abs(w.x) <= largest_multiplied_exponent);
  const auto general = [&] {
    return select(is_zero(z) & (w.x > 0), make_complex(z.x.like(0), z.x.like(0)), exp(w * log(z)).value());
  };
  return z.x.builder().choose(
      is_whole, z.value().type(), [&] { return whole_power(z, w.x).value(); }, general);
}

}  // namespace

Value complex_cast(ScalarType type, Value x) {
  const ScalarType part = part_type(type);
  if (!is_complex(x.type())) return make_complex(cast(part, x), x.builder().constant(part, 0));
  const Complex z = parts_of(x);
  return type == ScalarType::Bool ? ~is_zero(z) : make_complex(cast(part, z.x), cast(part, z.y));
}

std::optional<Value> expand_complex(Op op, Value first, Value last) {
  const Complex z = parts_of(first);
  const Complex w = parts_of(last);
  switch (op) {
    case Op::Real: return z.x;
    case Op::Imag: return z.y;
    case Op::Magnitude: return hypot(z.x, z.y);
    case Op::Arg: return atan2(z.y, z.x);
    case Op::Equal: return equal(z.x, w.x) & equal(z.y, w.y);
    case Op::NotEqual: return not_equal(z.x, w.x) | not_equal(z.y, w.y);
    case Op::IsNan: return not_equal(z.x, z.x) | not_equal(z.y, z.y);
    case Op::IsInf: return is_infinite(z.x) | is_infinite(z.y);
    case Op::IsFinite: return (abs(z.x) < infinity) & (abs(z.y) < infinity);
    case Op::Add: return make_complex(z.x + w.x, z.y + w.y);
    case Op::Sub: return make_complex(z.x - w.x, z.y - w.y);
    case Op::Neg: return make_complex(-z.x, -z.y);
    case Op::Conj: return make_complex(z.x, -z.y);
    case Op::Mul: return (z * w).value();
    case Op::Div: return (z / w).value();
    case Op::Sign: return sign(z).value();
    case Op::Sqrt: return sqrt(z).value();
    case Op::Rsqrt: return (z.one() / sqrt(z)).value();
    case Op::Pow: return pow(z, w);
    case Op::Exp: return exp(z).value();
    case Op::Log: return log(z).value();
    case Op::Log2: return (log(z) * std::numbers::log2e).value();
    case Op::Log10: return (log(z) * std::numbers::log10e).value();
    case Op::Sin: return sinh(z.times_i()).over_i().value();
    case Op::Cos: return cosh(z.times_i()).value();
    case Op::Tan: return tanh(z.times_i()).over_i().value();
    case Op::Asin: return asin(z).value();
    case Op::Acos: return acos(z).value();
    case Op::Atan: return atanh(z.times_i()).over_i().value();
    case Op::Sinh: return sinh(z).value();
    case Op::Cosh: return cosh(z).value();
    case Op::Tanh: return tanh(z).value();
    default: return std::nullopt;
  }
}

}  // namespace skel::math
