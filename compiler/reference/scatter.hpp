#pragma once

#include "compiler/reference/batch.hpp"

namespace skel::reference {

/// One spoiled element of any operand spoils the whole result.
Contents scatter(Context& context, const graph::Node& node);

}  // namespace skel::reference
