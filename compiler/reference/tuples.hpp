#pragma once

#include "compiler/reference/batch.hpp"

namespace skel::reference {

/// A reduction or a scan with a traced combiner. Gives the contents of each of the node's siblings.
/// All of a resulting tuple is spoiled if any part of a tuple that it covers is.
std::vector<Contents> fold_tuples(Context& context, const graph::Node& node);

}  // namespace skel::reference
