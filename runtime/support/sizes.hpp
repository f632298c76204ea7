#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace skel::runtime {

/// The bytes in text such as "4096", "2GiB" or "1.5 gb", up to 2^60.
std::optional<std::size_t> parse_size(std::string_view text);

/// In the largest unit that divides it.
std::string size_text(std::size_t bytes);

}  // namespace skel::runtime
