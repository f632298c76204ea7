#pragma once

#include <optional>
#include <string_view>

#include "runtime/plan/plan.hpp"

namespace skel::runtime {

/// What is wrong with the plan's structure, if anything: `Executable` trusts every id and count.
/// The kernels' code is not examined.
std::optional<std::string_view> find_defect(const Plan& plan);

}  // namespace skel::runtime
