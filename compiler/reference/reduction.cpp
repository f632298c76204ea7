#include "compiler/reference/reduction.hpp"

#include "compiler/reference/arithmetic.hpp"

namespace skel::reference {
namespace {

using graph::Reducer;

/// The same elements, with each result's own coming one after another.
Layout with_reduced_axes_last(const Layout& operand, graph::AxisSet reduced) {
  Layout layout{.origin = operand.origin};
  for (const bool is_reduced : {false, true})
    for (int axis = 0; axis < operand.rank; ++axis) {
      if (graph::contains(reduced, axis) != is_reduced) continue;
      layout.extents[layout.rank] = operand.extents[axis];
      layout.strides[layout.rank++] = operand.strides[axis];
    }
  return layout;
}

/// Combines the next `count` elements by halves, so that a float's error grows with the logarithm.
template <class T>
T fold_pairwise(Reader& reader, std::int64_t count, bool multiplies) {
  const auto combine = [&](T a, T b) {
    if constexpr (std::floating_point<T>)
      return multiplies ? a * b : a + b;
    else
      return static_cast<T>(multiplies ? widened(a) * widened(b) : widened(a) + widened(b));
  };
  if (count > 8) {
    const T first_half = fold_pairwise<T>(reader, count / 2, multiplies);
    return combine(first_half, fold_pairwise<T>(reader, count - count / 2, multiplies));
  }
  T total = multiplies ? 1 : 0;
  for (; count > 0; --count) total = combine(total, from_bits<T>(reader.next()));
  return total;
}

template <class T>
struct Extreme {
  T value;
  std::int64_t position;
};

template <class T>
Extreme<T> find_extreme(Reader& reader, std::int64_t count, bool least) {
  // Only `bool` may have no elements: all of them hold, and not any.
  Extreme<T> best{static_cast<T>(least), 0};
  for (std::int64_t position = 0; position < count; ++position) {
    const T value = from_bits<T>(reader.next());
    if (position == 0 || displaces(value, best.value, least)) best = {value, position};
  }
  return best;
}

template <class T>
Bits reduce_next(Reducer reducer, Reader& reader, std::int64_t count) {
  switch (reducer) {
    case Reducer::Sum:
    case Reducer::Prod: return to_bits(fold_pairwise<T>(reader, count, reducer == Reducer::Prod));
    case Reducer::Min:
    case Reducer::Max: return to_bits(find_extreme<T>(reader, count, reducer == Reducer::Min).value);
    default: break;
  }
  return to_bits(find_extreme<T>(reader, count, reducer == Reducer::ArgMin).position);
}

}  // namespace

Values reduce(const graph::Node& node, const Values& operand) {
  Values result = Values::allocate(node);
  const std::int64_t size = result.layout.size();
  if (size == 0) return result;
  const std::int64_t count = operand.layout.size() / size;
  Reader reader(operand, with_reduced_axes_last(operand.layout, node.reduced));
  with_type(operand.type, [&]<class T>(T) {
    for (std::int64_t i = 0; i < size; ++i) result.store(i, reduce_next<T>(node.reducer, reader, count));
  });
  return result;
}

}  // namespace skel::reference
