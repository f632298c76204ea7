#pragma once

#include <optional>

#include "compiler/graph/scope.hpp"
#include "skel/detail/tracing.hpp"

/// A function or loop that is being traced. A thread's levels form a stack.
struct skel::detail::Tracing::Level {
  const char* operation;
  Shape shape;
  runtime::Device* device;
  bool is_loop;
  Origin origin;
  Level* outer;
  /// Opened by the first variable.
  std::optional<graph::Scope> scope;
};
