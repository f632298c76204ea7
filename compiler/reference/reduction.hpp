#pragma once

#include "compiler/reference/values.hpp"

namespace skel::reference {

Values reduce(const graph::Node& node, const Values& operand);

}  // namespace skel::reference
