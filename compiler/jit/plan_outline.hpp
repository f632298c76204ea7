#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/plan/plan.hpp"

namespace skel::jit {

/// A plan as the disk cache keeps it. Its kernels have no code, which many plans share, but digests.
struct PlanOutline {
  runtime::Plan plan;
  /// Of each kernel's IR.
  std::vector<std::string> digests;
  /// The guards from here on are guesses.
  std::uint32_t first_guess = 0;
};

std::string save_outline(const PlanOutline& outline);

/// Throws `FileError` if the bytes are damaged.
PlanOutline load_outline(std::string_view bytes);

}  // namespace skel::jit
