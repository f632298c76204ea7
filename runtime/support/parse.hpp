#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace skel::runtime {

/// The value of text that is all decimal digits.
inline std::optional<unsigned> parse_unsigned(std::string_view text) {
  unsigned value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

/// Text of the form "name[:qualifier]".
struct QualifiedName {
  explicit QualifiedName(std::string_view text) : name(text.substr(0, text.find(':'))) {
    if (name.size() < text.size()) qualifier = text.substr(name.size() + 1);
  }

  std::string_view name;
  std::optional<std::string_view> qualifier;
};

}  // namespace skel::runtime
