#pragma once

#include <fmt/core.h>

#include <skel/border.hpp>
#include <skel/reductions.hpp>

#include "test/random/expression.hpp"
#include "test/random/operations.hpp"

// What operations are built from.
namespace skel::test {

using Integers = std::vector<std::int64_t>;

std::vector<Extent> extents_of(const Integers& values);
std::string braced(const Integers& values);
Shape shape_of(const Integers& extents);

int random_axis(Script& script, int rank);
/// At least one, unless there are none.
Integers random_axes(Script& script, int rank);
ScalarType random_integer_type(Script& script);
/// Of rank 0, and random.
Value scalar(Script& script, ScalarType type);
/// Of rank 0.
Value number(ScalarType type, std::int64_t value);
/// Each element's flat position.
Value positions(Script& script, ScalarType type, const Shape& shape);

struct Indices {
  void add(SliceIndex index, std::string text) {
    list.push_back(index);
    texts.push_back(std::move(text));
  }
  void add_all() { add(all, "all"); }
  void add_position(std::int64_t position) { add(position, std::to_string(position)); }
  void add_range(std::int64_t begin, std::int64_t end, std::int64_t step = 1) {
    add(range(begin, end, step), fmt::format("range({}, {}, {})", begin, end, step));
  }
  std::string text() const;
  Value of(Script& script, const Value& x) const;

  std::vector<SliceIndex> list;
  std::vector<std::string> texts;
};

/// A window of `x` that broadcasts to `shape`, or fresh data if there is none.
Value cropped(Script& script, const Value& x, const Shape& shape);
Value broadcast(Script& script, const Value& x, const Shape& shape);
/// Exactly that type and shape, made from `x` where it can be.
Value fitted(Script& script, const Value& x, ScalarType type, const Shape& shape);
Value reshaped(Script& script, const Value& x, const Shape& shape);
/// With the type of `a`.
Value combined(Script& script, const Value& a, const Value& b);

/// `x`, converted if its elements have no order, or are not of a built-in type.
Value as_ordered(Script& script, const Value& x);
Value as_built_in(Script& script, const Value& x);

Expression clamped(const Expression& x, int limit);
/// Both make numbers such that no order of adding them, or of multiplying them, rounds.
Value as_terms(Script& script, const Value& x);
Value as_factors(Script& script, const Value& x);

/// Of a program on all pairs: two numbers of points, and the coordinates of each.
struct PairExtents {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
};
PairExtents random_pair_extents(Script& script);

/// Indices below `extent`, which is not 0, that depend on `x` and have its shape.
Value good_indices(Script& script, const Value& x, std::int64_t extent);
/// In some programs, one of the indices is made bad.
Value perhaps_bad(Script& script, const Value& indices, std::int64_t extent);

inline constexpr std::array border_names{"clamp", "wrap", "mirror", "constant"};
inline constexpr std::int64_t constant_border = 3;

/// `apply` takes a rule or a fill, and `call` is the text before that argument.
Value with_border(Script& script, const Value& x, std::int64_t border, const std::string& call,
                  const auto& apply) {
  if (border != constant_border && x.size() > 0)
    return script.define(apply(static_cast<border::Rule>(border)), x.type,
                         fmt::format("{}, border::{})", call, border_names[border]));
  const Value fill = scalar(script, x.type);
  return script.define(apply(detail::Argument(fill.handle)), x.type,
                       fmt::format("{}, border::constant({}))", call, fill.name));
}

struct Reducer {
  const char* name;
  detail::Reduction reduction;
};

Value reduce(Script& script, Reducer reducer, const Value& x, const Integers& axes, bool keeps);
/// Any reduction, of values that make it exact.
Value reduce_exactly(Script& script, const Value& x, const Integers& axes, bool keeps);

}  // namespace skel::test
