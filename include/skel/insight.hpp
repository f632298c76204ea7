#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "skel/array.hpp"
#include "skel/detail/ranges.hpp"
#include "skel/stats.hpp"

// Shows what the compiler makes of a program.
namespace skel {

namespace detail::untyped {

std::string explain(const std::vector<Handle>& roots);
std::string draw(const std::vector<Handle>& roots);
std::string emit(std::string_view stage, std::string_view target, const std::vector<Handle>& roots);

}  // namespace detail::untyped

/// The kernels that `eval(arrays...)` would run, what each fuses and moves, and why each boundary exists.
template <detail::ArrayOrRange... X>
std::string explain(X&&... arrays) {
  return detail::untyped::explain(detail::handles_of(arrays...));
}

struct Graphviz {};
inline constexpr Graphviz graphviz;

/// The same in Graphviz's DOT language, with arrows for the arrays that each kernel reads and writes.
template <detail::ArrayOrRange... X>
std::string explain(Graphviz /*format*/, X&&... arrays) {
  return detail::untyped::draw(detail::handles_of(arrays...));
}

/// The "graph", "kernel", "llvm" or "code" for "cpu", "cuda:sm_NN" or "opencl". It needs no such device.
template <detail::ArrayOrRange... X>
std::string emit(std::string_view stage, std::string_view target, X&&... arrays) {
  return detail::untyped::emit(stage, target, detail::handles_of(arrays...));
}

}  // namespace skel
