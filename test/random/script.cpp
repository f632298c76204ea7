#include "test/random/script.hpp"

#include <fmt/format.h>

#include <ranges>
#include <skel/create.hpp>

namespace skel::test {

void Script::begin(const Step& step) {
  form_ = Random(step.seed);
  numbers_ = Random(step.seed ^ sizes_.seed);
  depth_ = step.depth;
  step_has_bad_index_ = false;
}

bool Script::has_room_for(std::int64_t size) const {
  std::int64_t input_size = 1;
  for (const std::int64_t extent : extents()) input_size *= extent;
  return size <= 3 * input_size + 5000;
}

Value Script::define(detail::Handle handle, ScalarType type, const std::string& text) {
  // Names have one length, so that none is a part of another.
  Value value{std::move(handle), type, fmt::format("v{:03}", lines_.size())};
  lines_.push_back({value.name, fmt::format("Array {} = {};  // {} {}", value.name, text, name_of(type),
                                            to_string(value.shape()))});
  return value;
}

Value Script::data(ScalarType type, const Shape& shape) {
  const bool borrows = form_.one_in(4);
  // Borrowed memory need only be aligned to its elements.
  const std::int64_t skipped = borrows ? numbers_.below(2) : 0;
  std::vector<std::byte> memory((shape.size() + skipped) * size_of(type));
  const std::span elements = std::span(memory).subspan(skipped * size_of(type));
  Random(numbers_.next()).fill(type, elements);
  if (!borrows)
    return define(input_filter_(detail::untyped::array(type, elements, &shape)), type, "array(data)");
  borrowed_.push_back(std::move(memory));
  return define(input_filter_(detail::untyped::borrow(type, elements, &shape)), type,
                fmt::format("borrow(data + {})", skipped));
}

std::string Script::listing() const {
  std::string text;
  for (const Line& line : std::views::reverse(lines_))
    if (text.find(line.defines) != std::string::npos) text.insert(0, "  " + line.text + "\n");
  return text;
}

std::string literal(ScalarType type, Bits value) {
  return with_type(type, [&]<class T>(T /*zero*/) { return fmt::format("{}", from_bits<T>(value)); });
}

}  // namespace skel::test
