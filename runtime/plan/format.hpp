#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/plan/plan.hpp"

// A saved plan is a record (`runtime/support/records.hpp`) that starts with "SKELPLAN".
namespace skel::runtime {

inline constexpr std::uint32_t plan_format_version = 1;
inline constexpr std::size_t largest_plan_bytes = std::size_t{256} << 20;

/// Equal plans give equal bytes.
std::vector<std::byte> save_plan(const Plan& plan);

/// Throws `FileError` if the bytes are not a plan, or are too many, cut off, damaged or in a newer format.
/// The checksum detects accidents only: a plan holds code, so load only those that you trust.
Plan load_plan(std::span<const std::byte> bytes);

}  // namespace skel::runtime
