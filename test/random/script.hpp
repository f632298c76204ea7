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
  /// Of a step's result: whether it or an earlier step that it may read has a bad index.
  bool may_be_spoiled = false;
  /// Whether that was an earlier step. A view that drops a bad element may still throw.
  bool may_throw_needlessly = false;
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
  bool has_loops() const { return program_.has_loops; }
  bool has_costly_math() const { return program_.has_costly_math; }
  /// Whether a step may evaluate, and so whether it may have a size that depends on data, or a bad index.
  bool may_evaluate() const { return program_.compilation == Compilation::JustInTime; }
  bool has_bad_indices() const { return program_.has_bad_indices && may_evaluate(); }
  void note_bad_index() { step_has_bad_index_ = true; }
  bool step_has_bad_index() const { return step_has_bad_index_; }
  const std::vector<std::int64_t>& extents() const { return sizes_.extents; }
  bool is_large() const { return has_room_for(100'000); }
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
  bool step_has_bad_index_ = false;
  std::vector<Line> lines_;
  std::vector<std::vector<std::byte>> borrowed_;
  InputFilter input_filter_ = std::identity();
};

std::string literal(ScalarType type, Bits value);

}  // namespace skel::test
