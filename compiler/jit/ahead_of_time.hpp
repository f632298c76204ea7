#pragma once

#include <functional>
#include <string>

#include "compiler/jit/assemble.hpp"
#include "compiler/jit/traced.hpp"

namespace skel::jit {

struct AheadOfTime {
  ImageSource image_of;
  /// The text of the guard on what that line assumed.
  std::function<std::string(graph::Line)> describe = [](graph::Line) { return "a guard fails"; };
  /// Is shown the kernels, if it is set.
  std::function<void(const Scheduled&)> inspect = {};
};

/// A plan whose parameters are the inputs' extents, in order.
///
/// For an exact trace it is the very plan that the JIT would make, and its guards pass only where the JIT
/// would use it. For a general one every class is unknown, so it serves any extents that the function allows.
runtime::Plan compile_ahead(const Traced& traced, const runtime::Target& target, const AheadOfTime& hooks);

}  // namespace skel::jit
