#include "bench/sweep_point.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <skel/error.hpp>
#include <sstream>
#include <string>
#include <tuple>

namespace skel::bench {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> words;
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

template <class Enum>
Enum parse(const std::string& word, std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) throw Error(fmt::format("no part of a point is called '{}'", word));
  return static_cast<Enum>(found - names.begin());
}

std::int64_t flat_position(const SweepPoint& point, Position position) {
  if (point.view == View::Misaligned) position.back() += 1;
  if (point.view == View::Strided) position.back() *= 2;
  if (point.view == View::Transposed) std::ranges::reverse(position);
  const Shape stored = point.stored_shape();
  std::int64_t flat = 0;
  for (int axis = 0; axis < stored.rank(); ++axis) flat = flat * stored[axis] + position[axis];
  return flat;
}

}  // namespace

SweepPoint::SweepPoint(std::string_view text) {
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() != 5) throw Error(fmt::format("'{}' is not OPERATION:TYPE:SHAPE:AXIS:VIEW", text));
  operation = parse<Operation>(
      parts[0], {"map", "broadcast", "sum", "argmax", "cumsum", "softmax", "transpose", "stencil"});
  type = parse<ElementType>(parts[1], {"u8", "i16", "f32", "f64"});
  for (const std::string& extent : split(parts[2], 'x')) shape.push_back(std::stoll(extent));
  axis = parts[3] == "all" ? -1 : std::stoi(parts[3]);
  view = parse<View>(parts[4], {"dense", "misaligned", "strided", "transposed"});
  if (axis >= shape.rank() || (axis < 0 && operation != Operation::Stencil))
    throw Error(fmt::format("'{}' has no such axis", text));
}

Shape SweepPoint::stored_shape() const {
  Position extents(shape.begin(), shape.end());
  if (view == View::Misaligned) extents.back() += 1;
  if (view == View::Strided) extents.back() *= 2;
  if (view == View::Transposed) std::ranges::reverse(extents);
  return Shape(extents);
}

std::vector<int> SweepPoint::stencil_axes() const {
  std::vector<int> axes;
  for (int each = 0; each < shape.rank(); ++each)
    if ((axis < 0 || each == axis) && shape[each] >= 8) axes.push_back(each);
  return axes;
}

double SweepPoint::input(const Position& position) const {
  return stored_element(static_cast<std::uint32_t>(flat_position(*this, position)));
}

double SweepPoint::along_row(Position position) const {
  const double own = input(position);
  const std::int64_t length = operation == Operation::Cumsum ? position[axis] + 1 : std::int64_t{shape[axis]};
  position[axis] = 0;
  const std::int64_t first = flat_position(*this, position);
  position[axis] = 1;
  const std::int64_t step = flat_position(*this, position) - first;

  std::array<std::int64_t, 8> counts{};
  std::uint32_t top = 0;
  std::int64_t top_position = 0;
  for (std::int64_t i = 0; i < length; ++i) {
    const std::uint32_t value = stored_element(static_cast<std::uint32_t>(first + i * step));
    ++counts[value];
    if (value > top) std::tie(top, top_position) = std::pair{value, i};
  }
  if (operation == Operation::Argmax) return static_cast<double>(top_position);
  double total = 0;
  for (int value = 0; value < std::ssize(counts); ++value)
    total += static_cast<double>(counts[value]) * (operation == Operation::Softmax ? std::exp(value) : value);
  return operation == Operation::Softmax ? std::exp(own) / total : total;
}

double SweepPoint::expected(Position position) const {
  switch (operation) {
    case Operation::Map: return input(position) + 1;
    case Operation::Broadcast:
      return input(position) + stored_element(static_cast<std::uint32_t>(position[axis]));
    case Operation::Sum:
    case Operation::Argmax: position.insert(position.begin() + axis, 0); return along_row(position);
    case Operation::Cumsum:
    case Operation::Softmax: return along_row(position);
    case Operation::Transpose: {
      const std::int64_t moved = position[destination()];
      position.erase(position.begin() + destination());
      position.insert(position.begin() + axis, moved);
      return input(position);
    }
    case Operation::Stencil: break;
  }
  for (const int each : stencil_axes()) ++position[each];
  double total = input(position);
  for (const int each : stencil_axes()) {
    for (const int offset : {-1, 1}) {
      Position neighbour = position;
      neighbour[each] += offset;
      total += input(neighbour);
    }
  }
  return total;
}

}  // namespace skel::bench
