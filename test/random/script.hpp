#pragma once

#include <functional>
#include <skel/array.hpp>
#include <string>
#include <vector>

#include "test/random/program.hpp"
#include "test/random/random.hpp"

namespace skel::test {

/// An array whose element type is known only at run time. It takes the untyped functions that the public
/// templates call, so that nothing is instantiated for each type.
struct Value {
  operator detail::Argument() const { return detail::Argument(handle); }
  const Shape& shape() const { return detail::untyped::shape_of(handle.get()); }
  int rank() const { return shape().rank(); }
  std::int64_t size() const { return shape().size(); }

  detail::Handle handle;
  ScalarType type;
  /// In the listing.
  std::string name;
  /// Of a result that depends on the order of a float reduction: what its error is relative to.
  detail::Handle magnitude;
};

/// One run of a program on the current device: what operations draw from, and a listing of what they did.
class Script {
 public:
  Script(const Program& program, const Sizes& sizes) : program_(program), sizes_(sizes) {}

  void begin(const Step& step);
  /// Draws that are the same at every size, and draws that are not.
  Random& form() { return form_; }
  Random& numbers() { return numbers_; }

  int depth() const { return depth_; }
  bool has_costly_math() const { return program_.has_costly_math; }
  const std::vector<std::int64_t>& extents() const { return sizes_.extents; }
  /// Whether a result may be this large. Without a limit, growth would compound.
  bool has_room_for(std::int64_t size) const;

  /// Names a result. `text` is how a user would write it.
  Value define(detail::Handle handle, ScalarType type, const std::string& text);
  /// An input of random elements, copied or borrowed.
  Value data(ScalarType type, const Shape& shape);
  /// Makes `data` pass each input through `filter`.
  using InputFilter = std::function<detail::Handle(const detail::Handle& data)>;
  void replace_inputs(InputFilter filter) { input_filter_ = std::move(filter); }
  /// Lists a statement that has an effect.
  void note(const std::string& text) { lines_.push_back({.text = text + ";"}); }
  /// The statements with effects, and those that they depend on.
  std::string listing() const;

 private:
  struct Line {
    std::string defines;
    std::string text;
  };

  const Program& program_;
  const Sizes& sizes_;
  Random form_{0};
  Random numbers_{0};
  int depth_ = 0;
  std::vector<Line> lines_;
  std::vector<std::vector<std::byte>> borrowed_;
  InputFilter input_filter_ = std::identity();
};

std::string literal(ScalarType type, Bits value);

}  // namespace skel::test
