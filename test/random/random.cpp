#include "test/random/random.hpp"

#include <cstring>
#include <limits>
#include <numeric>

namespace skel::test {
namespace {

template <class T>
T small_value(Random& random) {
  if constexpr (std::same_as<T, bool>)
    return random.one_in(2);
  else if constexpr (std::floating_point<T>)
    return static_cast<T>(random.between(-8, 8)) / 2;
  else
    return static_cast<T>(random.between(std::is_signed_v<T> ? -9 : 0, 9));
}

template <class T>
T wide_value(Random& random) {
  if constexpr (std::same_as<T, bool>)
    return !random.one_in(50);
  else if constexpr (std::floating_point<T>)
    return static_cast<T>(static_cast<double>(static_cast<std::int64_t>(random.next())) * 0x1p-59);
  else
    return static_cast<T>(random.next());
}

template <class T>
T extreme_value(Random& random) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::floating_point<T>)
    return random.pick<T>({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), -T{0},
                           Limits::denorm_min(), -Limits::min(), Limits::max(), 0x1p31, -0x1p63});
  else
    return random.pick<T>({Limits::min(), Limits::max(), static_cast<T>(-1), static_cast<T>(8 * sizeof(T))});
}

Bits narrowed(ScalarType type, float value) {
  return type == ScalarType::F16 ? to_bits(half(value)) : to_bits(bfloat16(value));
}

}  // namespace

std::uint64_t Random::next() {
  std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

std::vector<int> Random::permutation(int count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < count; ++i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

ScalarType Random::type() {
  if (one_in(3)) return pick({ScalarType::F32, ScalarType::F32, ScalarType::F64, ScalarType::I32});
  return static_cast<ScalarType>(below(detail::built_in_type_count));
}

ScalarType Random::any_type() {
  return one_in(6) ? pick({ScalarType::F16, ScalarType::BF16, ScalarType::C64, ScalarType::C128}) : type();
}

Bits Random::scalar(ScalarType type) {
  if (is_narrow_float(type)) return narrowed(type, from_bits<float>(scalar(ScalarType::F32)));
  return with_type(part_type(type), [&]<class T>(T /*zero*/) {
    if (one_in(16)) return to_bits(extreme_value<T>(*this));
    return to_bits(one_in(5) ? wide_value<T>(*this) : small_value<T>(*this));
  });
}

void Random::fill(ScalarType type, std::span<std::byte> elements) {
  if (is_narrow_float(type)) {
    std::vector<float> wide(elements.size() / 2);
    fill(ScalarType::F32, std::as_writable_bytes(std::span(wide)));
    for (std::size_t i = 0; i < wide.size(); ++i) {
      const auto bits = static_cast<std::uint16_t>(narrowed(type, wide[i]));
      std::memcpy(&elements[2 * i], &bits, sizeof bits);
    }
    return;
  }
  with_type(part_type(type), [&]<class T>(T /*zero*/) {
    const std::int64_t count = std::ssize(elements) / size_of(part_type(type));
    const auto store = [&](std::int64_t i, T value) {
      std::memcpy(&elements[i * sizeof value], &value, sizeof value);
    };
    const bool is_wide = one_in(2);
    for (std::int64_t i = 0; i < count; ++i) store(i, is_wide ? wide_value<T>(*this) : small_value<T>(*this));
    const auto extremes = pick<std::int64_t>({0, 0, 0, 2, count / 8});
    for (std::int64_t i = 0; count > 0 && i < extremes; ++i) {
      const std::int64_t position = below(count);
      store(position, extreme_value<T>(*this));
    }
  });
}

Bits bits_of(ScalarType type, std::int64_t value) {
  if (is_narrow_float(type)) return narrowed(type, static_cast<float>(value));
  return with_type(part_type(type), [&]<class T>(T /*zero*/) { return to_bits(static_cast<T>(value)); });
}

}  // namespace skel::test
