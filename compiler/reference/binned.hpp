#pragma once

#include "compiler/reference/batch.hpp"

namespace skel::reference {

/// The contents of each sibling of a reduction by `Reducer::Binned`.
std::vector<Contents> fold_binned(Context& context, const graph::Node& node);

}  // namespace skel::reference
