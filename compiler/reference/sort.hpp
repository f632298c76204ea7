#pragma once

#include "compiler/reference/batch.hpp"

namespace skel::reference {

/// One spoiled element spoils its whole row.
Contents sort(Context& context, const graph::Node& node);

}  // namespace skel::reference
