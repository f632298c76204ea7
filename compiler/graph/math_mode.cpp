#include "skel/math_mode.hpp"

#include <fmt/core.h>

#include <optional>
#include <string_view>

#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel {
namespace {

thread_local std::optional<Math> thread_mode;

Math mode_from_environment() {
  const std::string_view text = runtime::setting("SKEL_MATH");
  if (text.empty() || text == "precise") return Math::precise;
  if (text == "fast") return Math::fast;
  if (text == "reproducible") return Math::reproducible;
  throw Error(fmt::format("SKEL_MATH is \"{}\": it must be precise, fast or reproducible", text));
}

}  // namespace

MathScope::MathScope(Math mode) : outer_(current_math()) { thread_mode = mode; }

MathScope::~MathScope() { thread_mode = outer_; }

Math current_math() {
  std::optional<Math>& mode = thread_mode;
  if (!mode) mode = mode_from_environment();
  return *mode;
}

}  // namespace skel
