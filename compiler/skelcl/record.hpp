#pragma once

#include <optional>

#include "compiler/skelcl/wrapper.hpp"

// Records a wrapper's call in the graph, where it fuses.
namespace skelcl::detail {

const frontend::Function& compile(const Wrapper& wrapper);

/// The result's planes, with the shape `points`. Throws `CompileError` if the function cannot be part of a
/// graph.
Planes record(const Wrapper& wrapper, const frontend::Function& compiled, const skel::Shape& points);
inline Planes record(const Wrapper& wrapper, const skel::Shape& points) {
  return record(wrapper, compile(wrapper), points);
}

/// Null if it cannot be part of a graph.
inline const skel::graph::Callee* callee_of(const frontend::Function& compiled) {
  return std::get_if<skel::graph::Callee>(&compiled.callee);
}

}  // namespace skelcl::detail
