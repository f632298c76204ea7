#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "runtime/cpu/float_environment.hpp"
#include "skel/create.hpp"
#include "skel/functions.hpp"
#include "skel/operators.hpp"

namespace skel::detail::untyped {
namespace {

/// The ends are divided by `scale`, which is 2 where their difference could overflow.
template <class T>
struct Spacing {
  T scale;
  T start;
  T span;
  T step;
};

template <class T>
Spacing<T> spacing_of(T first, T final, std::int64_t steps) {
  const runtime::DefaultFloatEnvironment environment;
  // Volatile values keep the arithmetic inside that environment.
  const volatile T from = first;
  const volatile T to = final;
  const volatile std::int64_t divisor = steps;
  const volatile T scale = std::max(std::abs(from), std::abs(to)) > std::numeric_limits<T>::max() / 2 ? 2 : 1;
  const volatile T start = from / scale;
  const volatile T span = to / scale - start;
  const volatile T step = span / static_cast<T>(divisor);
  return {scale, start, span, step};
}

/// NumPy's formula.
template <std::floating_point T>
Handle spaced_floats(T first, T final, Extent count) {
  const Spacing<T> spacing = spacing_of(first, final, count.hint() - 1);
  // A traced count is known only to the device. Any other would cost each thread a division there.
  const Array<T> step = count.is_symbolic() ? Array<T>(skel::full({}, spacing.span) / (count - 1))
                                            : skel::full({}, spacing.step);
  const Array<T> between = (skel::iota<T>(count) * step + spacing.start) * spacing.scale;
  const Array<std::int64_t> position = skel::iota(count);
  return Argument(select(position == 0, first, select(position == count - 1, final, between))).handle();
}

/// Exact, rounding towards `first`. Unsigned arithmetic spans the whole of any integer type.
template <std::integral T>
Handle spaced_integers(T first, T final, Extent count) {
  using Wide = std::uint64_t;
  const auto start = static_cast<Wide>(+first);
  const auto end = static_cast<Wide>(+final);
  const Wide distance = final < first ? start - end : end - start;
  const Wide direction = final < first ? ~Wide{0} : 1;
  const Array<Wide> steps = skel::full<Wide>({}, api::greater(count - 1, 1));
  const Array<Wide> position = skel::iota<Wide>(count);
  const Array<Wide> values =
      start + direction * (distance / steps * position + distance % steps * position / steps);
  return Argument(cast<T>(values)).handle();
}

}  // namespace

Handle linspace(ScalarType type, Bits first, Bits final, Extent count) {
  if (is_narrow_float(type)) {
    const auto wide = [&](Bits bits) { return round_to_float(type, bits, ScalarType::F32); };
    return api::Elements(linspace(ScalarType::F32, wide(first), wide(final), count)).as(type).handle();
  }
  api::checked_bytes("linspace", {count}, ScalarType::I64);
  if (!is_float(type) && count.hint() > std::int64_t{1} << 32)
    api::fail<ShapeError>(
        "linspace", "integers are spaced exactly for at most 2^32 values, not {}; use double", count.hint());
  return with_type(type, [&]<class T>(T /*zero*/) {
    if constexpr (std::floating_point<T>)
      return spaced_floats(from_bits<T>(first), from_bits<T>(final), count);
    else
      return spaced_integers(from_bits<T>(first), from_bits<T>(final), count);
  });
}

}  // namespace skel::detail::untyped
