#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The text that names devices, apart from which of them exist.
namespace skel::runtime {

/// The most members of a group in one process.
inline constexpr unsigned most_members = 64;
inline constexpr std::size_t longest_device_text = 4096;

/// "hardware[#number][*count][@cap]". The last two come in either order.
struct DeviceEntry {
  std::string hardware;
  /// Tells the logical devices of one piece of hardware apart.
  std::optional<unsigned> number;
  std::optional<unsigned> count;
  std::optional<std::size_t> cap;

  bool operator==(const DeviceEntry&) const = default;
};

/// "entry[,entry...]", or that within "mpi(...)". "mpi" is "mpi(cpu)".
struct DeviceText {
  std::vector<DeviceEntry> entries;
  bool spans_ranks = false;

  bool is_group() const { return spans_ranks || entries.size() > 1 || entries.front().count; }
};

/// Throws `DeviceError`, saying what is wrong.
DeviceText parse_device_text(std::string_view text);

/// One entry for each member, with no counts. Devices that are repeated get numbers.
std::vector<DeviceEntry> members_of(const DeviceText& text);

std::string to_string(const DeviceEntry& entry);
std::string to_string(const DeviceText& text);

}  // namespace skel::runtime
