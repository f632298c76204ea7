#include "compiler/api/words.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <limits>

#include "runtime/cpu/float_environment.hpp"
#include "skel/read.hpp"

namespace skel::api {
namespace {

using detail::Complex;
using detail::NarrowFloat;
using detail::RealFloat;

constexpr std::size_t most_decimals = 8;

/// An imaginary part always has its sign.
enum class Sign : bool { IfNegative, Always };

/// A number in the pieces that line up from row to row. Only finite floats have a `fraction`, with its point.
struct Cell {
  std::string whole;
  std::string fraction;
  std::string exponent;

  std::string text(Sign sign = Sign::IfNegative) const {
    return (sign == Sign::Always && whole.front() != '-' ? "+" : "") + whole + fraction + exponent;
  }
};

template <std::floating_point T, class... Precision>
Cell split_digits(T value, std::chars_format notation, Precision... precision) {
  std::array<char, 64> buffer{};
  const std::string_view text(buffer.begin(),
                              std::to_chars(buffer.begin(), buffer.end(), value, notation, precision...).ptr);
  const std::size_t exponent = std::min(text.find('e'), text.size());
  const std::size_t point = std::min(text.find('.'), exponent);
  return {std::string(text.substr(0, point)),
          point == exponent ? "." : std::string(text.substr(point, exponent - point)),
          std::string(text.substr(exponent))};
}

/// A number whose shortest digits are the fewest that tell `value` from its neighbours.
template <std::floating_point T>
T briefest(T value) {
  return value;
}

template <NarrowFloat T>
double briefest(T value) {
  const double exact = value;
  // Beyond a power of two the neighbour is farther, so digits that round away from zero may serve too.
  const double outward = exact * (1 + std::numeric_limits<T>::epsilon() / 8.0);
  for (int decimals = 0;; ++decimals) {
    for (const double near : {exact, outward}) {
      const std::string text = split_digits(near, std::chars_format::scientific, decimals).text();
      double brief = 0;
      std::from_chars(text.data(), text.data() + text.size(), brief);
      if (T(brief) == value) return brief;
    }
  }
}

/// From here on, fixed notation would show more digits than `T` has. `for_double` is the bound for that.
template <RealFloat T>
constexpr double too_large_for_fixed(double for_double) {
  double bound = 1;
  for (int digit = 0; digit < std::numeric_limits<T>::digits10; ++digit) bound *= 10;
  return std::same_as<T, double> ? for_double : bound;
}

template <RealFloat T>
std::chars_format notation_for(const std::vector<T>& values) {
  double smallest = INFINITY;
  double largest = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  const bool is_fixed =
      largest < too_large_for_fixed<T>(1e8) && smallest >= T(1e-4) && T(largest / smallest) <= 1000;
  return is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
}

template <RealFloat T>
Cell shortest_cell(T value, std::chars_format notation) {
  const double exact = value;
  if (!std::isfinite(exact)) return {std::isnan(exact) ? "nan" : exact < 0 ? "-inf" : "inf"};
  return split_digits(briefest(value), notation);
}

std::vector<std::string> padded(std::vector<std::string> words) {
  std::size_t width = 0;
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

template <RealFloat T>
std::vector<std::string> words_of(const std::vector<T>& values, Sign sign = Sign::IfNegative) {
  const std::chars_format notation = notation_for(values);
  const auto rounded = [&](double value, std::size_t decimals) {
    return split_digits(value, notation, static_cast<int>(decimals));
  };
  std::vector<Cell> cells;
  std::size_t fraction_width = 0;
  std::size_t exponent_width = 0;
  for (const T value : values) {
    Cell& cell = cells.emplace_back(shortest_cell(value, notation));
    if (cell.fraction.size() > most_decimals + 1) {
      cell = rounded(value, most_decimals);
      cell.fraction.erase(cell.fraction.find_last_not_of('0') + 1);
    }
    fraction_width = std::max(fraction_width, cell.fraction.size());
    exponent_width = std::max(exponent_width, cell.exponent.size());
  }
  std::vector<std::string> words;
  for (Cell& cell : cells) {
    if (!cell.exponent.empty()) {
      if (cell.fraction.size() < fraction_width) cell = rounded(values[words.size()], fraction_width - 1);
      cell.exponent.insert(std::string_view("e+").size(), exponent_width - cell.exponent.size(), '0');
    } else if (!cell.fraction.empty()) {
      cell.fraction.resize(fraction_width, ' ');
    }
    words.push_back(cell.text(sign));
  }
  return padded(std::move(words));
}

template <Complex T>
std::vector<std::string> words_of(const std::vector<T>& values) {
  std::vector<typename T::value_type> reals;
  std::vector<typename T::value_type> imaginaries;
  for (const T value : values) {
    reals.push_back(value.real());
    imaginaries.push_back(value.imag());
  }
  std::vector<std::string> words = words_of(reals);
  for (auto word = words.begin(); std::string & part : words_of(imaginaries, Sign::Always))
    *word++ += part.insert(part.find_last_not_of(' ') + 1, "j");
  return words;
}

template <std::integral T>
std::vector<std::string> words_of(const std::vector<T>& values) {
  std::vector<std::string> words;
  for (const T value : values)
    if constexpr (std::same_as<T, bool>)
      words.emplace_back(value ? " True" : "False");
    else
      words.push_back(std::to_string(value));
  return padded(std::move(words));
}

/// `no_fraction` follows a whole number in fixed notation.
template <RealFloat T>
Cell lone_cell(T value, std::string_view no_fraction) {
  const double magnitude = std::abs(static_cast<double>(value));
  const bool is_fixed = magnitude == 0 || (magnitude >= 1e-4 && magnitude < too_large_for_fixed<T>(1e16));
  Cell cell = shortest_cell(value, is_fixed ? std::chars_format::fixed : std::chars_format::scientific);
  if (cell.fraction == ".") cell.fraction = is_fixed ? no_fraction : "";
  return cell;
}

template <RealFloat T>
std::string word_of(T value) {
  return lone_cell(value, ".0").text();
}

template <Complex T>
std::string word_of(T value) {
  const std::string real = lone_cell(value.real(), "").text();
  const Cell imaginary = lone_cell(value.imag(), "");
  return real == "0" ? imaginary.text() + 'j' : '(' + real + imaginary.text(Sign::Always) + "j)";
}

template <std::integral T>
std::string word_of(T value) {
  if constexpr (std::same_as<T, bool>) return value ? "True" : "False";
  return std::to_string(value);
}

/// Calls `write` with a vector of the elements.
template <class Write>
auto with_values(const Handle& x, const Write& write) {
  const auto read = [&]<class T>(T /*zero*/) {
    const std::vector<T> values = to_vector(detail::wrap<T>(x));
    const runtime::DefaultFloatEnvironment environment;
    return write(values);
  };
  switch (x->type) {
    case ScalarType::F16: return read(half());
    case ScalarType::BF16: return read(bfloat16());
    case ScalarType::C64: return read(std::complex<float>());
    case ScalarType::C128: return read(std::complex<double>());
    default: return with_type(x->type, read);
  }
}

}  // namespace

std::vector<std::string> aligned_words(const Handle& x) {
  return with_values(x, [](const auto& values) { return words_of(values); });
}

std::string lone_word(const Handle& x) {
  return with_values(x, [](const auto& values) { return word_of(values.front()); });
}

}  // namespace skel::api
