#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <skel/skel.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace skel::test {

/// A complex element has an entry for each part.
testing::AssertionResult holds_bits(const detail::Argument& x, detail::ScalarType type, const Shape& shape,
                                    const std::vector<detail::Bits>& expected);

/// Whether `x` has this shape and exactly these values: the two zeros differ, and all NaNs are alike.
template <ArrayLike X>
testing::AssertionResult holds(const X& x, const Shape& shape,
                               const std::vector<typename X::value_type>& expected) {
  using T = typename X::value_type;
  std::vector<detail::Bits> bits;
  bits.reserve(expected.size());
  for (const T value : expected) {
    if constexpr (detail::Complex<T>)
      bits.insert(bits.end(), {detail::to_bits(value.real()), detail::to_bits(value.imag())});
    else
      bits.push_back(detail::to_bits(value));
  }
  return holds_bits(x, detail::scalar_type_of<T>, shape, bits);
}

/// For rank 1.
template <ArrayLike X>
testing::AssertionResult holds(const X& x, const std::vector<typename X::value_type>& expected) {
  return holds(x, {expected.size()}, expected);
}

/// Whether `message` has every one of `phrases`.
testing::AssertionResult mentions(std::string_view message, std::initializer_list<std::string_view> phrases);

/// Whether `action` throws an `Exception` whose message has every one of `phrases`.
template <class Exception>
testing::AssertionResult throws(const std::function<void()>& action,
                                std::initializer_list<std::string_view> phrases = {}) {
  try {
    action();
  } catch (const Exception& error) {
    return mentions(error.what(), phrases);
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// 0, 1, 2, ... as data in memory, of which the compiler knows nothing.
template <Element T>
Array<T> counting(const Shape& shape) {
  std::vector<T> values(static_cast<std::size_t>(shape.size()));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(i);
  return array(values, shape);
}

}  // namespace skel::test
