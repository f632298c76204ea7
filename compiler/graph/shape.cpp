#include "skel/shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "skel/error.hpp"

namespace skel {

Shape::Shape(std::initializer_list<Extent> extents) {
  for (const Extent extent : extents) push_back(extent);
}

Extent Shape::size() const {
  if (std::ranges::any_of(*this, [](Extent extent) { return !extent.is_symbolic() && extent == 0; }))
    return 0;
  Extent size = 1;
  for (const Extent extent : *this) {
    if (std::int64_t product = 0; __builtin_mul_overflow(size.hint(), extent.hint(), &product))
      throw ShapeError(fmt::format("the size of shape {} overflows 64 bits", to_string(*this)));
    size *= extent;
  }
  return size;
}

void Shape::push_back(Extent extent) {
  if (rank_ == max_rank) throw ShapeError(fmt::format("a shape has at most {} axes", max_rank));
  extents_[rank_++] = extent;
}

void Shape::throw_absent(int axis) const {
  throw ShapeError(fmt::format("shape {} has no axis {}", to_string(*this), axis));
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const Extent extent : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", extent.hint());
  return '{' + text + '}';
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

}  // namespace skel
