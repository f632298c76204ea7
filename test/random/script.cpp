#include "test/random/script.hpp"

#include <fmt/format.h>

#include <array>

namespace skel::test {

std::string Value::as_array() const {
  return spelling == Spelling::HostScalar ? fmt::format("full(Shape{{}}, {})", name) : name;
}

std::string Value::as_val() const {
  if (spelling == Spelling::Val) return name;
  return spelling == Spelling::Array ? fmt::format("each({})", name)
                                     : fmt::format("Val<{}>({})", cpp_name(type), name);
}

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
  Value value{std::move(handle), type};
  value.name = listing_.define(fmt::format("Array<{}>", cpp_name(type)), text, to_string(value.shape()));
  return value;
}

Value Script::define_val(detail::Handle handle, ScalarType type, const std::string& text) {
  return {std::move(handle), type, listing_.define(fmt::format("Val<{}>", cpp_name(type)), text),
          Spelling::Val};
}

Value Script::parameter(detail::Handle handle, ScalarType type) {
  return {std::move(handle), type, listing_.fresh_name(), Spelling::Val};
}

Value Script::data(ScalarType type, const Shape& shape) {
  constexpr std::array transfers{"", ", Transfer::Borrowed", ", Transfer::BorrowedAskew"};
  const std::int64_t transfer = form_.one_in(4) ? numbers_.between(1, 2) : 0;
  const std::int64_t seed = numbers_.below(1'000'000);
  return define(
      inputs_.make(type, shape, seed, static_cast<Transfer>(transfer)), type,
      fmt::format("replay.data<{}>({}, {}{})", cpp_name(type), to_string(shape), seed, transfers[transfer]));
}

Value Script::in_mode(Math mode, const std::function<Value()>& record) {
  const auto list_mode = [&] {
    constexpr std::array names{"precise", "fast", "reproducible"};
    listing_.note(
        fmt::format("const MathScope {}(Math::{})", listing_.fresh_name(), names[index_of(current_math())]));
  };
  Value result = [&] {
    const MathScope scope(mode);
    list_mode();
    return record();
  }();
  list_mode();
  return result;
}

Value host_scalar(ScalarType type, Bits value) {
  return {detail::untyped::scalar(type, value, current_device()), type, literal(type, value),
          Spelling::HostScalar};
}

}  // namespace skel::test
