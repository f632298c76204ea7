#pragma once

#include <functional>
#include <skel/array.hpp>
#include <skel/math_mode.hpp>
#include <string>
#include <vector>

#include "test/random/inputs.hpp"
#include "test/random/listing.hpp"
#include "test/random/program.hpp"
#include "test/random/random.hpp"

namespace skel::test {

/// What a value is in the listing.
enum class Spelling : std::uint8_t { Array, Val, HostScalar };

/// An array whose element type is known only at run time. It takes the untyped functions that the public
/// templates call, so that nothing is instantiated for each type.
struct Value {
  operator detail::Argument() const { return detail::Argument(handle); }
  const Shape& shape() const { return detail::untyped::shape_of(handle.get()); }
  int rank() const { return shape().rank(); }
  std::int64_t size() const { return shape().size(); }
  /// For the listing, where nothing else would do.
  std::string as_array() const;
  std::string as_val() const;

  detail::Handle handle;
  ScalarType type;
  std::string name;
  Spelling spelling = Spelling::Array;
  /// Of a result that need not have the same bits everywhere: what its error is relative to.
  detail::Handle magnitude;
  /// Of a step's result: whether it or an earlier step that it may read has a bad index.
  bool may_be_spoiled = false;
  /// Whether that was an earlier step. A view that drops a bad element may still throw.
  bool may_throw_needlessly = false;
};

/// One run of a program on the current device: what operations draw from, and a listing of what they did.
class Script {
 public:
  /// `members` counts those of the device under test, even in the run on `reference`.
  Script(const Program& program, const Sizes& sizes, std::int64_t members = 1)
      : program_(program), sizes_(sizes), members_(members) {}

  void begin(const Step& step);
  /// Draws that are the same at every size, and draws that are not.
  Random& form() { return form_; }
  Random& numbers() { return numbers_; }

  int depth() const { return depth_; }
  std::int64_t members() const { return members_; }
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

  /// Name an array, and a value within a traced function. `text` is how a user would write it.
  Value define(detail::Handle handle, ScalarType type, const std::string& text);
  Value define_val(detail::Handle handle, ScalarType type, const std::string& text);
  /// Names a parameter of a traced function.
  Value parameter(detail::Handle handle, ScalarType type);
  /// An input of random elements, copied or borrowed.
  Value data(ScalarType type, const Shape& shape);
  Value in_mode(Math mode, const std::function<Value()>& record);

  Inputs& inputs() { return inputs_; }
  Listing& listing() { return listing_; }

 private:
  const Program& program_;
  const Sizes& sizes_;
  std::int64_t members_;
  Random form_{0};
  Random numbers_{0};
  int depth_ = 0;
  bool step_has_bad_index_ = false;
  Inputs inputs_;
  Listing listing_;
};

/// Of rank 0.
Value host_scalar(ScalarType type, Bits value);

}  // namespace skel::test
