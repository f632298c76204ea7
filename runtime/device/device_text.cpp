#include "runtime/device/device_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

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
constexpr double largest_cap = 0x1p60;
constexpr std::string_view marks = "#*@";
constexpr std::string_view mpi = "mpi";

[[noreturn]] void reject(std::string_view text, std::string_view reason) {
  throw DeviceError(fmt::format("unknown device \"{}\": {}", text, reason));
}

bool equal_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return (x | ' ') == (y | ' '); });
}

std::optional<std::size_t> parse_size(std::string_view text) {
  double amount = 0;
  const char* const end = text.data() + text.size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `end` bounds it.
  const auto [stop, error] = std::from_chars(text.data(), end, amount, std::chars_format::fixed);
  const std::string_view suffix = stop == end ? "B" : trimmed({stop, end});
  for (const auto& [name, bytes] : units)
    if (const double size = amount * static_cast<double>(bytes);
        error == std::errc{} && equal_but_for_case(suffix, name) && size >= 1 && size <= largest_cap)
      return static_cast<std::size_t>(size);
  return std::nullopt;
}

DeviceEntry parse_entry(std::string_view text, std::string_view whole) {
  const auto take_until_mark = [&] {
    const std::string_view word = text.substr(0, text.find_first_of(marks));
    text.remove_prefix(word.size());
    return trimmed(word);
  };
  DeviceEntry entry{.hardware = std::string(take_until_mark())};
  if (entry.hardware.starts_with(mpi)) reject(whole, "write mpi alone, or around the rest, as in mpi(cuda)");
  while (!text.empty()) {
    const char mark = text.front();
    text.remove_prefix(1);
    if (text.find(mark) != text.npos) reject(whole, fmt::format("a member has {} twice", mark));
    const std::string_view value = take_until_mark();
    if (mark == '#') {
      entry.number = parse_unsigned(value);
      if (!entry.number) reject(whole, "# takes a logical device's number, as in cpu#0");
    } else if (mark == '*') {
      entry.count = parse_unsigned(value).value_or(0);
      if (*entry.count == 0 || *entry.count > most_members)
        reject(whole, fmt::format("* takes a count from 1 to {}, as in cpu*3", most_members));
    } else {
      entry.cap = parse_size(value);
      if (!entry.cap)
        reject(whole, "@ takes a size above zero, in B, KiB, MiB, GiB or TiB, as in cuda:0@2GiB");
    }
  }
  if (entry.number && entry.count) reject(whole, "a member cannot have both # and *");
  return entry;
}

}  // namespace

DeviceText parse_device_text(std::string_view text) {
  text = trimmed(text);
  DeviceText parsed;
  std::string_view list = text;
  if (text.starts_with(mpi)) {
    const std::string_view rest = text == mpi ? "(cpu)" : trimmed(text.substr(mpi.size()));
    parsed.spans_ranks = rest.starts_with('(') && rest.ends_with(')');
    if (parsed.spans_ranks) list = rest.substr(1, rest.size() - 2);
  }
  unsigned members = 0;
  for (std::size_t begin = 0; begin <= list.size();) {
    const std::size_t end = std::min(list.find(',', begin), list.size());
    parsed.entries.push_back(parse_entry(list.substr(begin, end - begin), text));
    members += parsed.entries.back().count.value_or(1);
    if (members > most_members) reject(text, fmt::format("a group has at most {} members", most_members));
    begin = end + 1;
  }
  return parsed;
}

std::vector<DeviceEntry> members_of(const DeviceText& text) {
  std::vector<DeviceEntry> members;
  const auto is_taken = [&](const DeviceEntry& member) {
    return std::ranges::count(members, member) + std::ranges::count(text.entries, member) > 0;
  };
  for (const DeviceEntry& entry : text.entries) {
    const bool is_repeated = entry.count || std::ranges::count(text.entries, entry) > 1;
    if (is_repeated && entry.number) reject(to_string(text), to_string(entry) + " is in it twice");
    for (unsigned i = 0; i < entry.count.value_or(1); ++i) {
      DeviceEntry member{entry.hardware, is_repeated ? 0 : entry.number, std::nullopt, entry.cap};
      while (is_repeated && is_taken(member)) ++*member.number;
      members.push_back(std::move(member));
    }
  }
  return members;
}

std::string to_string(const DeviceEntry& entry) {
  std::string text = entry.hardware;
  if (entry.number) text += fmt::format("#{}", *entry.number);
  if (entry.count) text += fmt::format("*{}", *entry.count);
  if (entry.cap) {
    const Unit& unit = *std::ranges::find(units, 0U, [&](const Unit& one) { return *entry.cap % one.bytes; });
    text += fmt::format("@{}{}", *entry.cap / unit.bytes, unit.name);
  }
  return text;
}

std::string to_string(const DeviceText& text) {
  std::string list = to_string(text.entries.front());
  for (const DeviceEntry& entry : text.entries | std::views::drop(1)) list += ',' + to_string(entry);
  if (!text.spans_ranks) return list;
  return list == "cpu" ? std::string(mpi) : fmt::format("{}({})", mpi, list);
}

}  // namespace skel::runtime
