#pragma once

#include "compiler/codegen/machine.hpp"
#include "runtime/device/target.hpp"

namespace skel::codegen {

/// The processor that a CPU target names, or else the host's.
Processor choose_processor(const runtime::Target& target);

}  // namespace skel::codegen
