#pragma once

#include "compiler/codegen/codegen.hpp"
#include "compiler/jit/ahead_of_time.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/device.hpp"

namespace skel::test {

/// The plan that skelc would fall back on, for the current device.
inline runtime::Plan compile_general_plan(const jit::TracedFunction& function,
                                          std::span<const jit::TracedInput> inputs) {
  const runtime::Target& target = api::runtime_device().target();
  codegen::install_native_linker();
  jit::Traced traced{.fit = graph::Fit::General, .is_for_gpu = target.backend != runtime::Backend::Cpu};
  trace(traced, function, inputs, graph::Line::unknown);
  return compile_ahead(traced, target, {.image_of = [&](const ir::Function& kernel) {
                         return codegen::compile(kernel, target);
                       }});
}

}  // namespace skel::test
