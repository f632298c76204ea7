#include "runtime/device/device_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "runtime/support/parse.hpp"
#include "runtime/support/sizes.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

constexpr std::string_view marks = "#*@";
constexpr std::string_view mpi = "mpi";

[[noreturn]] void reject(std::string_view text, std::string_view reason) {
  throw DeviceError(fmt::format("unknown device \"{}\": {}", text, reason));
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
      if (entry.cap.value_or(0) == 0)
        reject(whole, "@ takes a size above zero, in B, KiB, MiB, GiB or TiB, as in cuda:0@2GiB");
    }
  }
  if (entry.number && entry.count) reject(whole, "a member cannot have both # and *");
  return entry;
}

}  // namespace

DeviceText parse_device_text(std::string_view text) {
  if (text.size() > longest_device_text)
    throw DeviceError(fmt::format("the text for a device has {} characters, and the limit is {}", text.size(),
                                  longest_device_text));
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
  if (entry.cap) text += '@' + size_text(*entry.cap);
  return text;
}

std::string to_string(const DeviceText& text) {
  std::string list = to_string(text.entries.front());
  for (const DeviceEntry& entry : text.entries | std::views::drop(1)) list += ',' + to_string(entry);
  if (!text.spans_ranks) return list;
  return list == "cpu" ? std::string(mpi) : fmt::format("{}({})", mpi, list);
}

}  // namespace skel::runtime
