#include <algorithm>
#include <limits>

#include "compiler/api/checks.hpp"
#include "skel/create.hpp"
#include "skel/functions.hpp"
#include "skel/operators.hpp"

namespace skel::detail::untyped {
namespace {

/// NumPy's formula. All of it runs on the device, which ignores the caller's floating-point environment.
template <std::floating_point T>
Handle spaced_floats(Bits first_bits, Bits final_bits, Extent count) {
  const T first = from_bits<T>(first_bits);
  const T final = from_bits<T>(final_bits);
  // The ends are halved where their difference could overflow.
  const Bits magnitudes = std::max(first_bits & ~to_bits(T{-0.0}), final_bits & ~to_bits(T{-0.0}));
  const T scale = magnitudes > to_bits(std::numeric_limits<T>::max() / 2) ? 2 : 1;
  const Array<T> start = skel::full({}, first) / scale;
  const Array<T> step = (skel::full({}, final) / scale - start) / (count - 1);

  const Array<T> between = (skel::iota<T>(count) * step + start) * scale;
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
  api::checked_bytes("linspace", {count}, ScalarType::I64);
  if (!is_float(type) && count.hint() > std::int64_t{1} << 32)
    api::fail<ShapeError>(
        "linspace", "integers are spaced exactly for at most 2^32 values, not {}; use double", count.hint());
  return with_type(type, [&]<class T>(T /*zero*/) {
    if constexpr (std::floating_point<T>)
      return spaced_floats<T>(first, final, count);
    else
      return spaced_integers(from_bits<T>(first), from_bits<T>(final), count);
  });
}

}  // namespace skel::detail::untyped
