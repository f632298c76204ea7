#include "skel/runtime/random_values.hpp"

#include <cmath>
#include <random>

#include "skel/error.hpp"

namespace skel::detail {
namespace {

template <class T>
T draw(std::mt19937_64& generator, T low, T high) {
  if constexpr (std::floating_point<T>) {
    const auto value = static_cast<T>(
        std::lerp(double{low}, double{high}, static_cast<double>(generator() >> 11) * 0x1p-53));
    return value < high ? value : std::nextafter(high, low);
  } else {
    using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
    return static_cast<T>(std::uniform_int_distribution<Wide>(low, high - 1)(generator));
  }
}

}  // namespace

void fill_uniform(ScalarType type, std::span<std::byte> values, Bits low, Bits high,
                  std::optional<std::uint64_t> seed) {
  std::mt19937_64 generator(seed ? *seed : std::random_device()());
  with_type(type, [&]<class T>(T /*zero*/) {
    const T first = from_bits<T>(low);
    const T end = from_bits<T>(high);
    if (!std::isfinite(first) || !std::isfinite(end) || first >= end)
      throw ArgumentError("random_values: the bounds must be finite, with low below high");
    for (T& value : std::span(reinterpret_cast<T*>(values.data()), values.size() / sizeof(T)))
      value = draw(generator, first, end);
  });
}

}  // namespace skel::detail
