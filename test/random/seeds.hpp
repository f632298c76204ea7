#pragma once

#include <optional>
#include <string_view>

#include "runtime/support/parse.hpp"

namespace skel::test {

/// Includes both ends.
struct Seeds {
  unsigned first;
  unsigned last;
};

/// From "17" or "0-5000".
inline std::optional<Seeds> parse_seeds(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = runtime::parse_unsigned(text.substr(0, dash));
  const auto final = dash == std::string_view::npos ? first : runtime::parse_unsigned(text.substr(dash + 1));
  if (!first || !final || *final < *first) return std::nullopt;
  return Seeds{*first, *final};
}

}  // namespace skel::test
