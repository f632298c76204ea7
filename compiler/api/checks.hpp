#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <string_view>

#include "compiler/graph/node.hpp"
#include "compiler/graph/trace.hpp"

// Checks of the user's arguments. Every message starts with the operation that the user called.
//
// While a function is traced, comparing a symbolic `Extent` becomes a condition of the saved plan. So checks
// that only guard against absurd sizes, and all messages, read `hint()` instead.
namespace skel::api {

template <class Exception, class... Arguments>
[[noreturn]] void fail(std::string_view operation, fmt::format_string<Arguments...> message,
                       Arguments&&... arguments) {
  throw Exception(
      fmt::format("{}: {}", operation, fmt::format(message, std::forward<Arguments>(arguments)...)));
}

/// As the user writes it, such as "uint8_t".
std::string cpp_name(ScalarType type);

using graph::identical;
inline Extent lesser(Extent a, Extent b) { return detail::combine(detail::ExtentOp::Min, a, b); }
inline Extent greater(Extent a, Extent b) { return detail::combine(detail::ExtentOp::Max, a, b); }

/// The size in bytes. Throws `ShapeError` for a negative extent, or if the size overflows.
std::size_t checked_bytes(std::string_view operation, const Shape& shape, ScalarType type);

/// Throws `ShapeError` beyond `max_rank`.
void check_rank(std::string_view operation, std::size_t rank);

/// Counts a negative axis from the end. `added` is the number of axes that the result has beyond `shape`.
int checked_axis(std::string_view operation, Extent axis, const Shape& shape, int added = 0);
graph::AxisSet checked_axes(std::string_view operation, std::span<const Extent> axes, const Shape& shape);
inline graph::AxisSet every_axis(const Shape& shape) {
  return static_cast<graph::AxisSet>((1U << shape.rank()) - 1);
}

/// Counts a negative position from the end. Throws `IndexError` if it is out of range.
Extent checked_position(std::string_view operation, Extent position, int axis, const Shape& shape);

/// `what` names the entries, as in "offsets".
void check_one_per_axis(std::string_view operation, std::string_view what, std::size_t count,
                        const Shape& shape);

void check_same_device(std::string_view operation, const runtime::Device& a, const runtime::Device& b);
inline void check_same_device(std::string_view operation, const graph::Node& a, const graph::Node& b) {
  check_same_device(operation, *a.device, *b.device);
}

}  // namespace skel::api
