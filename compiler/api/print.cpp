#include <algorithm>
#include <ostream>

#include "compiler/api/view.hpp"
#include "compiler/api/words.hpp"
#include "skel/read.hpp"

// Lays values out as NumPy's `print` does with its default options.
namespace skel::detail::untyped {
namespace {

constexpr std::int64_t most_shown_whole = 1000;
constexpr std::int64_t edge = 3;
constexpr std::size_t line_width = 75;

class Layout {
 public:
  /// `shown` holds the ends of each elided axis in the order that wrapping gives: the last few, then the
  /// first.
  Layout(const Shape& shape, const Handle& shown)
      : shape_(shape), shown_(shown->shape), words_(api::aligned_words(shown)) {}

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
  if (x->shape.rank() == 0) return api::lone_word(x.handle());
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
