#include "compiler/api/binning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "compiler/api/checks.hpp"
#include "compiler/api/indices.hpp"
#include "compiler/api/number.hpp"
#include "runtime/cpu/float_environment.hpp"
#include "skel/functions.hpp"
#include "skel/operators.hpp"

namespace skel::api {
namespace {

using detail::Argument;
using detail::Number;
using detail::wrap;

bool is_whole(Number number) {
  const auto value = value_as<double>(number);
  return !is_float(number.type) || (std::abs(value) <= 0x1p63 && value == std::trunc(value));
}

Elements nowhere_unless(const Elements& is_inside, const Elements& bin) {
  return select(is_inside, bin, bin.like(-1));
}

/// `floor(distance * bins / width)`, for distances up to `width`, in the unsigned type `U`. It holds `width`,
/// and `F` resolves a quarter of a bin.
template <class U, class F>
Elements exact_quotient(const Array<U>& distance, std::int64_t bins, Whole width) {
  using Signed = std::make_signed_t<U>;
  const Array<F> estimate =
      cast<F>(distance) * static_cast<F>(static_cast<double>(bins) / static_cast<double>(width));
  const Array<Signed> below = cast<Signed>(estimate - 0.25);
  const Array<Signed> above = cast<Signed>(estimate + 0.25);
  // Where the two differ, an edge is so near that the wrapped difference has the true sign.
  const auto excess = distance * static_cast<U>(bins) - bit_cast<U>(above) * static_cast<U>(width);
  return Argument(select(bit_cast<Signed>(excess) < 0, below, above)).handle();
}

Elements bin_of_integer(const Elements& x, std::int64_t bins, Whole low, Whole high) {
  const WholeRange range(x.type());
  const Whole first = std::max(low, range.lowest);
  const Whole last = std::min(high, range.highest);
  if (first > last) return filled(ScalarType::I32, -1, x.shape(), x.handle());
  const auto wrapped = [](const Elements& model, Whole value) {
    return model.with_bits(static_cast<Bits>(value) & ~Bits{0} >> (64 - 8 * size_of(model.type())));
  };
  const Elements is_inside = (x >= wrapped(x, first)) & (x <= wrapped(x, last));
  const Whole width = high - low;
  if (width == 0) return nowhere_unless(is_inside, filled(position_type(bins), bins - 1, {}, x.handle()));

  const bool is_narrow = width <= std::numeric_limits<std::int32_t>::max() && bins <= 1 << 20;
  const Elements wide = x.as(is_narrow ? ScalarType::U32 : ScalarType::U64);
  const Elements distance = wide - wrapped(wide, low);
  const auto bin_width = static_cast<std::uint64_t>(width / bins);
  const Elements bin =
      width % bins == 0 && std::has_single_bit(bin_width) ? distance >> std::countr_zero(bin_width)
      : is_narrow
          ? exact_quotient<std::uint32_t, float>(wrap<std::uint32_t>(distance.handle()), bins, width)
          : exact_quotient<std::uint64_t, double>(wrap<std::uint64_t>(distance.handle()), bins, width);
  return nowhere_unless(is_inside, minimum(bin, bins - 1).as(position_type(bins)));
}

/// NumPy's edges. They are computed in units that keep the step normal and the width finite.
struct Edges {
  Edges(std::int64_t count, double first, double last) : bins(count), low(first), high(last) {
    const double largest = std::max(std::abs(low), std::abs(high));
    unit = largest > 0x1p1000 ? 4 : largest < 0x1p-500 ? 0x1p-500 : 1;
    origin = low / unit;
    step = (high / unit - origin) / static_cast<double>(bins);
  }

  template <class Position>
  auto at(const Position& position) const {
    return (position * step + origin) * unit;
  }

  template <class T>
  Elements bin_of(const Array<T>& x) const {
    const Array<double> nearest = round((cast<double>(x) * (1 / unit) - origin) * (1 / step));
    const Elements position = Argument(nearest).handle();
    const Elements is_below = Argument(x < cast<T>(at(nearest))).handle();
    const ScalarType type = position_type(bins);
    return maximum(position.as(type) - is_below.as(type), 0);
  }

  std::int64_t bins;
  double low;
  double high;
  double unit;
  double origin;
  double step;
};

/// Finds the same bins for `float` data without `double`, which is slow on most GPUs and halves the CPU's
/// vectors.
///
/// Edges are counted from the one nearest to zero. Each is the sum of a coarse part, which is exact, and a
/// small correction, so it nearly always rounds as NumPy's does. The host checks that it does.
class FloatEdges {
 public:
  static std::optional<FloatEdges> matching(const Edges& edges) {
    constexpr std::int64_t most_worth_checking = 4096;
    if (edges.bins > most_worth_checking || edges.unit != 1) return std::nullopt;
    const FloatEdges candidate(edges);
    // The formula never decreases, so it is right everywhere if it steps in the right places.
    for (int bin = 0; bin < edges.bins; ++bin) {
      const auto edge = static_cast<float>(edges.at(bin));
      const float before = std::nextafter(edge, -std::numeric_limits<float>::infinity());
      if (candidate.bin_of(edge) != bin || (bin > 0 && candidate.bin_of(before) != bin - 1))
        return std::nullopt;
    }
    if (candidate.bin_of(static_cast<float>(edges.high)) < edges.bins - 1) return std::nullopt;
    return candidate;
  }

  Elements bin_of(const Array<float>& x) const {
    const Array<float> rounded = biased_position(x);
    const Array<bool> is_below = x < edge_at(Array<float>(rounded - rounder));
    return Argument(bit_cast<std::int32_t>(rounded) - bias_ - cast<std::int32_t>(is_below)).handle();
  }

 private:
  /// Adding this rounds to a whole number, and leaves that in the low bits.
  static constexpr float rounder = 0x1.8p23F;

  explicit FloatEdges(const Edges& edges) {
    const double pivot =
        std::clamp(std::round(-edges.low / edges.step), 0.0, static_cast<double>(edges.bins));
    const double start = edges.at(pivot);
    const double grid = std::ldexp(1.0, std::ilogb(std::max(std::abs(edges.low), std::abs(edges.high))) - 22);
    const auto coarse = [&](double value) { return static_cast<float>(std::round(value / grid) * grid); };
    scale_ = static_cast<float>(1 / edges.step);
    offset_ = static_cast<float>(-start / edges.step);
    coarse_step_ = coarse(edges.step);
    coarse_start_ = coarse(start);
    fine_step_ = static_cast<float>(edges.step - coarse_step_);
    fine_start_ = static_cast<float>(start - coarse_start_);
    bias_ = std::bit_cast<std::int32_t>(rounder) - static_cast<std::int32_t>(pivot);
  }

  template <class X>
  X biased_position(const X& x) const {
    return fma(x, scale_, offset_) + rounder;
  }
  template <class X>
  X edge_at(const X& position) const {
    return fma(position, coarse_step_, coarse_start_) + fma(position, fine_step_, fine_start_);
  }
  std::int64_t bin_of(float x) const {
    const float rounded = biased_position(x);
    return std::int64_t{std::bit_cast<std::int32_t>(rounded)} - bias_ -
           (x < edge_at(rounded - rounder) ? 1 : 0);
  }

  float scale_;
  float offset_;
  float coarse_step_;
  float coarse_start_;
  float fine_step_;
  float fine_start_;
  std::int32_t bias_;
};

template <class T>
Elements bin_of_float(const Array<T>& x, const Edges& edges) {
  constexpr T largest = std::numeric_limits<T>::max();
  const Elements is_inside = Argument(x >= std::max(static_cast<T>(edges.low), -largest) &&
                                      x <= std::min(static_cast<T>(edges.high), largest))
                                 .handle();
  if (edges.step == 0)
    return nowhere_unless(is_inside,
                          filled(position_type(edges.bins), edges.bins - 1, {}, is_inside.handle()));
  if constexpr (std::same_as<T, float>)
    if (const auto quick = FloatEdges::matching(edges))
      return nowhere_unless(is_inside, minimum(quick->bin_of(x), edges.bins - 1));
  return nowhere_unless(is_inside, minimum(edges.bin_of(x), edges.bins - 1));
}

// Not inlined, so that its arithmetic stays within the caller's guard.
[[gnu::noinline]] Elements checked_bin_of(const Elements& x, std::int64_t bins, Number low, Number high) {
  const auto first = value_as<double>(low);
  const auto last = value_as<double>(high);
  if (!std::isfinite(first) || !std::isfinite(last))
    fail<Error>("histogram", "the bounds {} and {} must be finite", first, last);
  const bool are_whole = is_whole(low) && is_whole(high);
  const Whole width = are_whole ? value_as<Whole>(high) - value_as<Whole>(low) : 0;
  if (first > last || width < 0)
    fail<Error>("histogram", "the bounds {} and {} are reversed; give the lower one first", first, last);

  if (x.type() == ScalarType::F32) return bin_of_float(wrap<float>(x.handle()), Edges(bins, first, last));
  if (x.type() == ScalarType::F64 || !are_whole || width > Whole{1} << 64)
    return bin_of_float(wrap<double>(x.as(ScalarType::F64).handle()), Edges(bins, first, last));
  return bin_of_integer(x.type() == ScalarType::Bool ? x.as(ScalarType::U8) : x, bins, value_as<Whole>(low),
                        value_as<Whole>(high));
}

}  // namespace

Elements bin_of(const Elements& x, std::int64_t bins, Number low, Number high) {
  const runtime::DefaultFloatEnvironment environment;
  const MathScope as_written{Math::precise};
  return checked_bin_of(x, bins, low, high);
}

}  // namespace skel::api
