#pragma once

#include "compiler/reference/values.hpp"

namespace skel::reference {

/// A view, reshape, concat or overlay, given its first and last operand. They may be of any one type.
Values move_elements(const graph::Node& node, const Values& first, const Values& last);

}  // namespace skel::reference
