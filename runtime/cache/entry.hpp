#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A file of the disk cache is a record (`runtime/support/records.hpp`) of its whole key and its value.
namespace skel::runtime {

/// A larger one is neither written nor read.
inline constexpr std::size_t largest_entry_bytes = std::size_t{64} << 20;

std::vector<std::byte> seal_entry(std::string_view key, std::string_view value);

/// The value, unless the bytes are damaged, too many, or another key's.
std::optional<std::string> open_entry(std::string_view key, std::span<const std::byte> bytes);

inline constexpr std::size_t digest_length = 32;

/// A 128-bit hash, in hexadecimal digits.
std::string digest_of(std::string_view text);

}  // namespace skel::runtime
