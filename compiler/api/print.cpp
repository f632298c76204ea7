#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ostream>

#include "compiler/api/elements.hpp"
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

  std::string text() const { return whole + fraction + exponent; }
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

/// From here on, fixed notation would show more digits than a `float` has. `beyond` is the bound for
/// `double`.
template <class T>
constexpr double too_large_for_fixed(double beyond) {
  return std::same_as<T, float> ? 1e6 : beyond;
}

template <std::floating_point T>
std::chars_format notation_for(const std::vector<T>& values) {
  T smallest = INFINITY;
  T largest = 0;
  for (const T value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  const bool is_fixed =
      largest < too_large_for_fixed<T>(1e8) && smallest >= T(1e-4) && largest / smallest <= 1000;
  return is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
}

template <std::floating_point T>
Cell shortest_cell(T value, std::chars_format notation) {
  if (!std::isfinite(value)) return {std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf"};
  Cell cell = split_digits(value, notation);
  if (cell.fraction.size() > most_decimals + 1) {
    cell = split_digits(value, notation, static_cast<int>(most_decimals));
    cell.fraction.erase(cell.fraction.find_last_not_of('0') + 1);
  }
  return cell;
}

template <std::floating_point T>
std::vector<Cell> cells_of(const std::vector<T>& values) {
  const std::chars_format notation = notation_for(values);
  std::vector<Cell> cells;
  std::size_t fraction_width = 0;
  std::size_t exponent_width = 0;
  for (const T value : values) {
    const Cell& cell = cells.emplace_back(shortest_cell(value, notation));
    fraction_width = std::max(fraction_width, cell.fraction.size());
    exponent_width = std::max(exponent_width, cell.exponent.size());
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    Cell& cell = cells[i];
    if (!cell.exponent.empty()) {
      cell = split_digits(values[i], notation, static_cast<int>(fraction_width) - 1);
      cell.exponent.insert(std::string_view("e+").size(), exponent_width - cell.exponent.size(), '0');
    } else if (!cell.fraction.empty()) {
      cell.fraction.resize(fraction_width, ' ');
    }
  }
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

/// An imaginary part, with a sign where its padding ends.
std::string with_sign(std::string word) {
  const std::size_t start = word.find_first_not_of(' ');
  return word[start] == '-' ? word.insert(0, 1, ' ') : word.insert(start, 1, '+');
}

/// The elements in row-major order, as words of one width.
std::vector<std::string> words_of(const Handle& x) {
  if (is_complex(x->type)) {
    std::vector<std::string> words = words_of(api::Elements(x).real().handle());
    for (std::size_t i = 0; const std::string& part : words_of(api::Elements(x).imag().handle()))
      words[i++] += with_sign(part) + 'j';
    return words;
  }
  const std::vector<Cell> cells = with_type(x->type, [&]<class T>(T /*zero*/) {
    const std::vector<T> values = to_vector(wrap<T>(x));
    const runtime::DefaultFloatEnvironment environment;
    return cells_of(values);
  });
  std::vector<std::string> words;
  std::size_t width = 0;
  for (const Cell& cell : cells) width = std::max(width, words.emplace_back(cell.text()).size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

/// Every digit that tells the value from its neighbours.
template <std::floating_point T>
std::string lone_text(T value) {
  const runtime::DefaultFloatEnvironment environment;
  if (!std::isfinite(value)) return shortest_cell(value, std::chars_format::fixed).whole;
  const double magnitude = std::abs(value);
  const bool is_fixed = value == 0 || (magnitude >= 1e-4 && magnitude < too_large_for_fixed<T>(1e16));
  Cell cell = split_digits(value, is_fixed ? std::chars_format::fixed : std::chars_format::scientific);
  if (cell.fraction == ".") cell.fraction = is_fixed ? ".0" : "";
  return cell.text();
}

template <std::integral T>
std::string lone_text(T value) {
  if constexpr (std::same_as<T, bool>) return value ? "True" : "False";
  return std::to_string(value);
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
  if (is_narrow_float(x->type)) return to_string(Argument(api::Elements(x.handle()).widened().handle()));
  if (x->shape.rank() == 0 && is_complex(x->type)) return "(" + words_of(x.handle()).front() + ")";
  if (x->shape.rank() == 0)
    return with_type(x->type,
                     [&]<class T>(T /*zero*/) { return lone_text(skel::item(wrap<T>(x.handle()))); });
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
