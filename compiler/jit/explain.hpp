#pragma once

#include <string>
#include <string_view>

#include "compiler/jit/pipeline.hpp"

namespace skel::jit {

/// The kernels in a user's words: what each fuses and moves, and why it is not part of an earlier one.
std::string describe_kernels(const Scheduled& scheduled, std::string_view device);

}  // namespace skel::jit
