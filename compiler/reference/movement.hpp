#pragma once

#include "compiler/reference/values.hpp"

// The nodes that move elements without changing them.
namespace skel::reference {

Values view(const graph::Node& node, const Values& operand);
Values reshape(const graph::Node& node, const Values& operand);
Values concat(const graph::Node& node, const Values& first, const Values& second);
Values overlay(const graph::Node& node, const Values& base, const Values& part);

}  // namespace skel::reference
