#pragma once

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace skel::runtime {

/// Without the blanks and line ends that scripts and configuration files leave around a value.
inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// The trimmed value of an environment variable, which is empty if it is not set.
inline std::string_view setting(const char* variable) {
  const char* text = std::getenv(variable);
  return trimmed(text ? text : "");
}

/// The value of text that is all decimal digits.
inline std::optional<unsigned> parse_unsigned(std::string_view text) {
  unsigned value = 0;
  const char* const end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `end` bounds it.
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
