#include "runtime/support/sizes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "runtime/support/parse.hpp"

namespace skel::runtime {
namespace {

struct Unit {
  std::string_view name;
  std::size_t bytes;
};

/// In the order in which names prefer them.
constexpr std::array<Unit, 9> units{{{"TiB", 1ULL << 40},
                                     {"TB", 1'000'000'000'000},
                                     {"GiB", 1 << 30},
                                     {"GB", 1'000'000'000},
                                     {"MiB", 1 << 20},
                                     {"MB", 1'000'000},
                                     {"KiB", 1 << 10},
                                     {"KB", 1000},
                                     {"B", 1}}};
constexpr double largest_size = 0x1p60;

bool equal_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return (x | ' ') == (y | ' '); });
}

}  // namespace

std::optional<std::size_t> parse_size(std::string_view text) {
  double amount = 0;
  const char* const end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `end` bounds it.
  const auto [stop, error] = std::from_chars(text.data(), end, amount, std::chars_format::fixed);
  const std::string_view suffix = stop == end ? "B" : trimmed({stop, end});
  for (const auto& [name, bytes] : units)
    if (const double size = amount * static_cast<double>(bytes);
        error == std::errc{} && equal_but_for_case(suffix, name) && size >= 0 && size <= largest_size)
      return static_cast<std::size_t>(size);
  return std::nullopt;
}

std::string size_text(std::size_t bytes) {
  const Unit& unit = *std::ranges::find(units, 0U, [&](const Unit& one) { return bytes % one.bytes; });
  return fmt::format("{}{}", bytes / unit.bytes, unit.name);
}

}  // namespace skel::runtime
