#pragma once

#include <algorithm>

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/ahead_of_time.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/device.hpp"

namespace skel::test {

/// The extents that guide a general plan's choices. It must serve the inputs' own either way.
enum class Hints : bool { True, Misleading };

/// Makes long extents short, or if there are none, all of them long.
inline void mislead(std::span<std::int64_t> extents) {
  const bool has_long = std::ranges::any_of(extents, [](std::int64_t extent) { return extent > 64; });
  for (std::int64_t& extent : extents)
    extent = has_long ? std::min<std::int64_t>(extent, 5) : 512 * std::max<std::int64_t>(extent, 1);
}

/// The plan that skelc would fall back on, for the current device.
inline runtime::Plan compile_general_plan(const jit::TracedFunction& function,
                                          std::span<const jit::TracedInput> inputs,
                                          Hints hints = Hints::True) {
  const runtime::Target& target = api::runtime_device().target();
  codegen::install_native_linker();
  jit::Traced traced{.fit = graph::Fit::General, .is_for_gpu = target.backend != runtime::Backend::Cpu};
  trace(traced, function, inputs, graph::Line::unknown);
  if (hints == Hints::Misleading) mislead(traced.example);
  return compile_ahead(traced, target, {.image_of = [&](const ir::Function& kernel) {
                         return codegen::compile(kernel, target);
                       }});
}

}  // namespace skel::test
