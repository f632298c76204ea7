#pragma once

#include "compiler/ir/function.hpp"

namespace skel::ir {

/// Replaces each complex value by its two parts, so that code generation knows of no such type.
///
/// Schedules move a complex element as they do any other. In a buffer its parts are adjacent, and are
/// accessed as one vector. Memory of the kernel's own becomes two memories, which need no shuffles.
void split_complex(Function& function);

}  // namespace skel::ir
