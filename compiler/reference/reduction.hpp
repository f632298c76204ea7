#pragma once

#include "compiler/reference/batch.hpp"

namespace skel::reference {

/// A reduction or a scan that gives no tuple. A result is spoiled if an element that it covers is.
Contents fold(Context& context, const graph::Node& node);

}  // namespace skel::reference
