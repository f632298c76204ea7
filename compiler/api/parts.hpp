#pragma once

#include <functional>
#include <string_view>

#include "compiler/graph/node.hpp"
#include "runtime/device/group.hpp"

namespace skel::api {

/// The array whose blocks on `axis` are the nodes that `make` gives for each member, on that member. They are
/// evaluated, and not copied. It is collective: an error in `make`, or shapes that differ on another axis,
/// throw on all ranks.
Handle join_parts(std::string_view operation, runtime::Group& group, ScalarType type, Extent axis,
                  const std::function<Handle(std::size_t member, runtime::Device& device)>& make);

}  // namespace skel::api
