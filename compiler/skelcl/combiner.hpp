#pragma once

#include "compiler/graph/scope.hpp"
#include "compiler/skelcl/wrapper.hpp"

// What Reduce, Scan and AllPairs share.
namespace skelcl::detail {

/// The value of an OpenCL C expression, as planes of rank 0. "0" is zero bits, for any type.
Planes identity_planes(const UserFunction& function, const std::string& identity, const Site& site);

/// The variables for one of a combiner's two arguments: 0 is the earlier.
Planes variables_for(const skel::graph::Scope& scope, const ElementType& type, int side, const Site& site);

/// Gives the function both of those. Its parameters 0 and 1 are then the two.
Wrapper combining_wrapper(const UserFunction& function, const skel::graph::Scope& scope, const Site& site);

}  // namespace skelcl::detail
