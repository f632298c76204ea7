#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ostream>

#include "compiler/api/transfer.hpp"
#include "compiler/api/view.hpp"
#include "runtime/cpu/float_environment.hpp"
#include "skel/read.hpp"

// Lays values out as NumPy's `print` does with its default options.
namespace skel::detail::untyped {
namespace {

constexpr std::int64_t most_shown_whole = 1000;
constexpr std::int64_t edge = 3;
constexpr std::size_t line_width = 75;
constexpr std::size_t most_decimals = 8;

/// A number in the pieces that line up from row to row. Only floats have a `fraction`, with its point.
struct Cell {
  std::string whole;
  std::string fraction;
  std::string exponent;
};

template <class T, class... Precision>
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

template <std::floating_point T>
std::vector<Cell> cells_of(const std::vector<T>& values) {
  T smallest = INFINITY;
  T largest = 0;
  for (const T value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  const bool scientific = largest >= T(1e8) || smallest < T(1e-4) || largest / smallest > 1000;
  const auto notation = scientific ? std::chars_format::scientific : std::chars_format::fixed;

  std::vector<Cell> cells;
  std::size_t longest = 0;
  for (const T value : values) {
    Cell cell{std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf"};
    if (std::isfinite(value)) cell = split_digits(value, notation);
    if (cell.fraction.size() > most_decimals + 1) {
      cell = split_digits(value, notation, static_cast<int>(most_decimals));
      cell.fraction.erase(cell.fraction.find_last_not_of('0') + 1);
    }
    longest = std::max(longest, cell.fraction.size());
    cells.push_back(std::move(cell));
  }
  for (Cell& cell : cells)
    if (!cell.fraction.empty()) cell.fraction.resize(longest, scientific ? '0' : ' ');
  return cells;
}

template <std::integral T>
std::vector<Cell> cells_of(const std::vector<T>& values) {
  std::vector<Cell> cells;
  for (const T value : values)
    if constexpr (std::same_as<T, bool>)
      cells.push_back({value ? " True" : "False"});
    else
      cells.push_back({std::to_string(value)});
  return cells;
}

/// The elements in row-major order, as words of one width.
std::vector<std::string> words_of(const Handle& x) {
  const std::vector<Cell> cells = with_type(x->type, [&]<class T>(T /*zero*/) {
    const std::vector<T> values = to_vector(wrap<T>(x));
    const runtime::DefaultFloatEnvironment environment;
    return cells_of(values);
  });
  std::vector<std::string> words;
  std::size_t width = 0;
  for (const Cell& cell : cells)
    width = std::max(width, words.emplace_back(cell.whole + cell.fraction + cell.exponent).size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

/// As Python shows a number: every digit that tells it from its neighbours.
std::string scalar_text(const Handle& x) {
  return with_type(x->type, [&]<class T>(T /*zero*/) -> std::string {
    const T value = skel::item(wrap<T>(x));
    if constexpr (std::same_as<T, bool>) return value ? "True" : "False";
    const runtime::DefaultFloatEnvironment environment;
    if (std::isnan(value)) return "nan";
    const std::string digits = fmt::format("{}", value);
    return std::floating_point<T> && digits.find_first_of(".en") == std::string::npos ? digits + ".0"
                                                                                      : digits;
  });
}

class Layout {
 public:
  /// `shown` holds the ends of each elided axis in the order that wrapping gives: the last few, then the
  /// first.
  Layout(const Shape& shape, const Handle& shown)
      : shape_(shape), shown_(shown->shape), words_(words_of(shown)) {}

  std::string text() && {
    write_axis(0, 0);
    return std::move(text_);
  }

 private:
  void write_axis(int axis, std::int64_t outer_position) {
    const std::int64_t count = shown_[axis];
    const bool elided = count != shape_[axis];
    text_ += '[';
    for (std::int64_t i = 0; i < count; ++i) {
      if (elided && i == edge) {
        separate(axis, 3);
        text_ += "...";
      }
      if (i > 0) separate(axis, words_.front().size());
      const std::int64_t position = outer_position * count + (elided ? (i + edge) % count : i);
      if (axis + 1 < shape_.rank())
        write_axis(axis + 1, position);
      else
        text_ += words_[position];
    }
    text_ += ']';
  }

  void separate(int axis, std::size_t next_width) {
    const int inner_axes = shape_.rank() - 1 - axis;
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    if (inner_axes == 0 && column + 1 + next_width + shape_.rank() <= line_width) {
      text_ += ' ';
      return;
    }
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_.append(std::max(inner_axes, 1), '\n').append(axis + 1, ' ');
  }

  const Shape& shape_;
  const Shape& shown_;
  std::vector<std::string> words_;
  std::string text_;
};

}  // namespace

std::string to_string(const Argument& x) {
  if (x->shape.size() == 0) return "[]";
  if (x->shape.rank() == 0) return scalar_text(x.handle());
  const bool is_large = x->shape.size() > most_shown_whole;
  api::View ends;
  for (int axis = 0; axis < x->shape.rank(); ++axis)
    if (is_large && x->shape[axis] > 2 * edge)
      ends.add_axis(axis, 2 * edge, -edge);
    else
      ends.add_axis(axis, x->shape[axis]);
  const Handle shown = ends.of(x.handle(), graph::Border::Wrap);
  return Layout(x->shape, shown).text();
}

std::ostream& print(std::ostream& out, const Argument& x) { return out << to_string(x); }

}  // namespace skel::detail::untyped
