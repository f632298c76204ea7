#include "test/support/checks.hpp"

#include <cmath>

namespace skel::test {
namespace {

template <class T>
testing::AssertionResult compare(const std::vector<T>& actual, const std::vector<detail::Bits>& expected) {
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const T found = actual[i];
    const T wanted = detail::from_bits<T>(expected[i]);
    if (detail::to_bits(found) == expected[i] || (std::isnan(+found) && std::isnan(+wanted))) continue;
    return testing::AssertionFailure() << "element " << i << " is " << +found << ", not " << +wanted;
  }
  return testing::AssertionSuccess();
}

template <class T>
testing::AssertionResult compare(const std::vector<std::complex<T>>& actual,
                                 const std::vector<detail::Bits>& expected) {
  std::vector<T> parts;
  for (const std::complex<T> z : actual) parts.insert(parts.end(), {z.real(), z.imag()});
  return compare(parts, expected) << ", counting parts";
}

}  // namespace

testing::AssertionResult holds_bits(const detail::Argument& x, detail::ScalarType type, const Shape& shape,
                                    const std::vector<detail::Bits>& expected) {
  const auto check = [&]<class T>(T /*zero*/) {
    const Array<T> values = detail::wrap<T>(x.handle());
    if (values.shape() != shape)
      return testing::AssertionFailure() << "the shape is " << values.shape() << ", not " << shape;
    if (shape.size() * (detail::Complex<T> ? 2 : 1) != expected.size())
      return testing::AssertionFailure() << "the expected values do not fill " << shape;
    return compare(to_vector(values), expected);
  };
  switch (type) {
    case detail::ScalarType::F16: return check(half{});
    case detail::ScalarType::BF16: return check(bfloat16{});
    case detail::ScalarType::C64: return check(std::complex<float>{});
    case detail::ScalarType::C128: return check(std::complex<double>{});
    default: return detail::with_type(type, check);
  }
}

testing::AssertionResult mentions(std::string_view message, std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases)
    if (message.find(phrase) == std::string_view::npos)
      return testing::AssertionFailure() << '"' << phrase << "\" is not in: " << message;
  return testing::AssertionSuccess();
}

}  // namespace skel::test
